# These definitions come before a filter, and make it keep the order of keys as jq does.
# rewrite.go turns the filter's syntax into calls of the first group. The second group replaces the
# built-in functions that list or build objects. functions.go has the functions that are written in Go.
# A definition sees only those above it, so a _gojq_ name reaches the function that is replaced below.

def _each: if type == "object" then .[keys_unsorted[]] else .[] end;
def _join_objects(first; second): first as $l | second as $r | $l + $r | _inherit_sum($l; $r);
def _plus(left; right): right as $r | left as $l | $l + $r | _inherit_sum($l; $r);
def _times(left; right): right as $r | left as $l | $l * $r | _inherit_product($l; $r);
def _set(target; $value): . as $before | (target = $value) | _inherit_edit($before; [$before | path(target)]);
def _update(target; f): . as $before | (target |= f) | _inherit_edit($before; [$before | path(target)]);
def _update_plus(target; $value): _update(target; _plus(.; $value));
def _update_minus(target; $value): _update(target; . - $value);
def _update_times(target; $value): _update(target; _times(.; $value));
def _update_divide(target; $value): _update(target; . / $value);
def _update_modulo(target; $value): _update(target; . % $value);
def _update_default(target; $value): _update(target; . // $value);

def _gojq_add: add;
def _gojq_delpaths($paths): delpaths($paths);
def _gojq_flatten: flatten;
def _gojq_flatten($depth): flatten($depth);
def _gojq_from_entries: from_entries;
def _gojq_fromjson: fromjson;
def _gojq_join($separator): join($separator);
def _gojq_match($re; $flags): match($re; $flags);
def _gojq_setpath($path; $value): setpath($path; $value);
def _as_array: if type == "object" then [_each] end;

def map(f): [_each | f];
def map_values(f): _update(_each; f);
def add: _as_array as $values | $values | _gojq_add | _inherit_sum_all($values);
def add(f): [f] | add;
def flatten: _as_array | _gojq_flatten;
def flatten($depth): _as_array | _gojq_flatten($depth);
def join($separator): _as_array | _gojq_join($separator);
def recurse: recurse(_each?);
def paths: path(recurse) | select(length > 0);
def paths(f): path(recurse | select(f)) | select(length > 0);
def walk(f): def visit: (if type == "object" then map_values(visit) elif type == "array" then map(visit) end) | f; visit;

def to_entries: [keys_unsorted[] as $key | {$key, value: .[$key]} | _in_order(["key", "value"])];
def from_entries: map([.] | _gojq_from_entries) | add // {};
def with_entries(f): to_entries | map(f) | from_entries;
def INDEX(rows; key): [rows | {(key | _tostring): .}] | add // {};
def INDEX(key): INDEX(_each; key);

def setpath(path; value): value as $value | path as $path | . as $before | _gojq_setpath($path; $value) | _inherit_edit($before; [$path]);
def pick(f): . as $whole | reduce path(f) as $path (null; setpath($path; $whole | getpath($path)));
# Deleting an element moves those after it, so the longest paths go first, while before and after
# still line up. A slice inside a path makes its length differ from its depth. And a long path may
# fail where a shorter one would have removed it, so an error leaves the whole job to one call.
def delpaths($paths):
  def delete($some): . as $before | _gojq_delpaths($some) | _inherit_edit($before; $some);
  if $paths | type == "array" and length > 1 and all(type == "array" and all(.[:-1][]; type != "object"))
  then . as $before | try reduce ($paths | group_by(-length)[]) as $some (.; delete($some)) catch ($before | delete($paths))
  else delete($paths) end;
def del(f): [path(f)] as $paths | _delete_keys($paths) // (_read_whole | delpaths($paths));

def tostream:
  def events($path):
    if (type == "object" or type == "array") and length > 0
    then keys_unsorted as $keys | ($keys[] as $key | .[$key] | events($path + [$key])), [$path + $keys[-1:]]
    else [$path, .] end;
  events([]);
def fromstream(events):
  foreach events as $event ([null, false];
    (if .[1] then null else .[0] end) as $partial |
    if ($event | length) == 2
    then [($partial | setpath($event[0]; $event[1])), $event[0] == []]
    else [$partial, ($event[0] | length) == 1] end;
    select(.[1]) | .[0]);

def match($re; $flags):
  _gojq_match($re; $flags) | _in_order(["offset", "length", "string", "captures"]) |
  . as $match | [.captures[] | _in_order(["offset", "length", "string", "name"])] | $match;
def match($re): if $re | type == "array" then match($re[0]; $re[1]) else match($re; null) end;
def capture($re; $flags): _gojq_match($re; $flags) | [.captures[] | select(.name) | {(.name): .string}] | add // {};
def capture($re): if $re | type == "array" then capture($re[0]; $re[1]) else capture($re; null) end;

def fromjson: _parse_json // _gojq_fromjson;
def tojson: _tojson;
def tostring: _tostring;
# gojq turns @base64, @html and @uri into calls of these names.
def _tobase64: _tostring | format("base64");
def _tohtml: _tostring | format("html");
def _touri: _tostring | format("uri");
