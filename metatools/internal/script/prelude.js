// Defines the globals through which a script uses tools, and how its values become JSON.
(function (native) {
  const { stringify, parse, rawJSON } = JSON;

  // An integer past 2^53 arrives as a BigInt, and leaves with every digit.
  Object.defineProperty(BigInt.prototype, "toJSON", {
    value() { return rawJSON(this.toString()); }, writable: true, configurable: true,
  });
  JSON.parse = (text, reviver) => {
    const value = native.parse(String(text));
    if (value === undefined) return parse(text); // which says what is wrong
    return typeof reviver === "function" ? revive({ "": value }, "", reviver) : value;
  };

  // revive passes a value to a reviver as JSON.parse does, the innermost first.
  function revive(holder, key, reviver) {
    const value = holder[key];
    for (const name of typeof value === "object" && value !== null ? Object.keys(value) : []) {
      const revived = revive(value, name, reviver);
      if (revived === undefined) delete value[name];
      else value[name] = revived;
    }
    return reviver.call(holder, key, value);
  }

  // plain replaces the values that JSON.stringify would turn into {} without a word.
  function plain(key, value) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    if (value instanceof Promise) throw new TypeError(`${key ? `"${key}"` : "the value"} is a Promise: await it, or await Promise.all(...) for a list`);
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set || value instanceof Iterator || ArrayBuffer.isView(value)) return Array.from(value);
    if (value instanceof Error) return { message: value.message, ...value };
    return value;
  }

  // exact also refuses the numbers that would reach a tool as something else than was meant.
  function exact(key, value) {
    if (typeof value !== "number") return plain(key, value);
    if (!Number.isFinite(value)) throw new TypeError(`"${key}" is ${value}, which JSON cannot hold`);
    if (Number.isInteger(value) && !Number.isSafeInteger(value) && Math.abs(value) < 1e21) {
      throw new TypeError(`"${key}" is a Number past 2^53, so its last digits may be lost: use a BigInt (123n) or a string`);
    }
    return value;
  }

  function requireText(value, what) {
    if (typeof value !== "string") throw new TypeError(`${what} must be a string, not ${value === null ? "null" : typeof value}`);
    return value;
  }

  // encodeArguments returns their JSON, and the names of those that are undefined.
  function encodeArguments(args) {
    if (args === undefined || args === null) return [undefined, undefined];
    return [stringify(args, exact) ?? "null", Object.keys(args).filter(name => args[name] === undefined)];
  }

  const sendToTool = (operation, tool, args) => native.send(operation, requireText(tool, "the tool's name"), ...encodeArguments(args));

  globalThis.call = (tool, args) => sendToTool("call", tool, args);
  globalThis.request = (tool, args) => sendToTool("request", tool, args);
  globalThis.result = id => native.send("result", requireText(id, "the result's id"));
  globalThis.search = query => native.send("search", requireText(query, "the query"));
  globalThis.sleep = milliseconds => new Promise(resolve => native.setTimer(() => resolve(), Number(milliseconds)));

  // pagesOf returns a function that gives the items of the next page, or undefined after the last.
  let lists = 0;
  function pagesOf(tool, args, rule) {
    requireText(tool, "the tool's name");
    const id = ++lists;
    const { stack } = new Error(); // later pages are asked for with none of the script on the stack
    let start = [...encodeArguments(args), stringify({ id, rule: rule ?? undefined })];
    let done = false;
    return async () => {
      if (done) return undefined;
      const request = start ?? [undefined, undefined, stringify({ id })];
      start = undefined;
      done = true; // a failure ends the list too
      try {
        const page = await native.send("page", tool, ...request);
        done = page.done;
        return page.items;
      } catch (error) {
        error.stack = `${error}\n${stack}`;
        throw error;
      }
    };
  }

  globalThis.listAll = (tool, args, rule) => collect(pagesOf(tool, args, rule));
  async function collect(nextPage) {
    const all = [];
    for (let items; (items = await nextPage());) items.forEach(item => all.push(item));
    return all;
  }

  globalThis.paginate = (tool, args, rule) => {
    const nextPage = pagesOf(tool, args, rule);
    let items = [], index = 0, loading;
    async function load() {
      try {
        items = await nextPage();
        index = 0;
      } finally {
        loading = undefined;
      }
    }
    return {
      [Symbol.asyncIterator]() { return this; },
      async next() {
        while (items && index >= items.length) await (loading ??= load());
        return items ? { value: items[index++], done: false } : { value: undefined, done: true };
      },
      toJSON() { throw new TypeError("paginate gives an iterator: loop over it with for await, or use listAll"); },
    };
  };

  function show(value) {
    if (typeof value !== "object" || value === null || value instanceof Error) return String(value);
    try {
      return stringify(value, plain);
    } catch {
      return String(value);
    }
  }

  const log = (...values) => native.log(values.map(show).join(" "));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log, dir: log, table: log };

  Array.fromAsync = async (items, map = item => item) => {
    const array = [];
    const iterable = items[Symbol.asyncIterator] || items[Symbol.iterator] ? items : Array.from(items);
    for await (const item of iterable) array.push(await map(item, array.length));
    return array;
  };

  // defineLazily loads a file's globals when one is first used, since most scripts use none.
  function defineLazily(load, names) {
    let loaded;
    for (const name of names) {
      Object.defineProperty(globalThis, name, {
        get: () => (loaded ??= load())[name], set: value => (loaded ??= load())[name] = value, configurable: true,
      });
    }
  }
  defineLazily(native.loadURL, ["URL", "URLSearchParams"]);
  defineLazily(native.loadWeb, [
    "setTimeout", "clearTimeout", "queueMicrotask", "btoa", "atob", "TextEncoder", "TextDecoder", "crypto", "structuredClone",
  ]);

  return {
    callError(message, status, body, trace) {
      const error = new Error(message);
      if (status) error.status = status;
      error.body = body;
      error.stack = `Error: ${message}\n${trace}`;
      return error;
    },
    encodeResult(value) {
      if (typeof value === "function") throw new TypeError("the script returned a function: call it, and return what it gives");
      return stringify(value, plain);
    },
    describeError(thrown) {
      if (!(thrown instanceof Error)) return stringify({ message: show(thrown) });
      const { name, message, stack, status, body } = thrown;
      return stringify({
        name: String(name), message: String(message), stack: String(stack),
        status: Number.isInteger(status) ? status : undefined, body: body ?? undefined,
      }, plain);
    },
  };
})
