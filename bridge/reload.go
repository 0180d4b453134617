package bridge

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/duckfly-mcp/duckfly-mcp/bridge/config"
	"github.com/duckfly-mcp/duckfly-mcp/catalog"
)

// reasonRemoved is the reason of a child that the config no longer has.
const reasonRemoved config.Reason = "removed from the config"

// childSet is the children of one reading of the config. It never changes.
type childSet struct {
	ordered []*child // in the file's order
	byName  map[string]*child
	// keyHeaders are the headers that any entry forwards, sorted.
	keyHeaders []string
}

// children returns the children in the file's order.
func (b *Bridge) children() []*child { return b.configured.Load().ordered }

// child returns the child of that name, or an error that suggests others. For a caller, use childFor.
func (b *Bridge) child(name string) (*child, error) {
	if c := b.configured.Load().byName[name]; c != nil {
		return c, nil
	}
	return nil, b.unknownServerError(catalog.View{}, name)
}

func (b *Bridge) unknownServerError(view catalog.View, name string) error {
	var names []string
	for _, c := range b.children() {
		if c.isShownIn(view) {
			names = append(names, c.name)
		}
	}
	slices.Sort(names)
	hint := catalog.DidYouMean(name, names)
	if hint == "" && len(names) > 0 {
		hint = fmt.Sprintf("; the config has %.2000s", strings.Join(names, ", "))
	}
	return fmt.Errorf("unknown server %.200q%s", name, hint)
}

// reloadAndLog is reload for when no caller will be shown the error.
func (b *Bridge) reloadAndLog() error {
	err := b.reload()
	if err != nil {
		b.opts.Logger.Warn("the config was not applied; the last good one stays in force", "error", err)
	}
	return err
}

// reload reads the config and applies it. A config with an error changes nothing.
func (b *Bridge) reload() error {
	b.reloading.Lock()
	defer b.reloading.Unlock()
	servers, err := config.Load(b.opts.ConfigPath)
	if err != nil {
		b.configError.Store(new(err.Error()))
		return err
	}
	b.configError.Store(nil)
	b.runToggles.applyTo(servers)
	b.apply(servers)
	return nil
}

// apply makes the children match the config. What it removes is out of the catalog when it returns.
func (b *Bridge) apply(servers []config.Server) {
	defer b.publish()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx != nil && b.ctx.Err() != nil {
		return
	}
	previous := b.configured.Load()
	next := &childSet{byName: make(map[string]*child, len(servers))}
	for _, settings := range servers {
		c := b.known[settings.Name]
		if c == nil {
			c = newChild(b, settings.Name)
			b.known[c.name] = c
		}
		if previous.byName[c.name] == nil || !sameSettings(c.status().settings, settings) {
			c.configureLocked(settings)
		}
		next.ordered = append(next.ordered, c)
		next.byName[c.name] = c
		for _, name := range settings.KeyHeaders() {
			next.keyHeaders = append(next.keyHeaders, http.CanonicalHeaderKey(name))
		}
	}
	if admission := b.opts.AdmissionHeader; admission != "" {
		// Such an entry is skipped. Counting the header would make a caller another one with each new token.
		next.keyHeaders = slices.DeleteFunc(next.keyHeaders, func(name string) bool { return strings.EqualFold(name, admission) })
	}
	slices.Sort(next.keyHeaders)
	next.keyHeaders = slices.Compact(next.keyHeaders)
	b.revision.Add(1)
	b.configured.Store(next)
	for _, c := range previous.ordered {
		if next.byName[c.name] == nil {
			c.turnOffLocked(c.status().settings, reasonRemoved, "")
		}
	}
	b.signalChangeLocked()
	b.startSupervisorsLocked()
}

func sameSettings(a, b config.Server) bool {
	if !a.RunsLike(b) {
		return false
	}
	a.Launch, b.Launch = config.Launch{}, config.Launch{} // a launch may hold functions, which are never equal
	return reflect.DeepEqual(a, b)
}

// configureLocked applies a new or edited entry. The child keeps running if it can.
func (c *child) configureLocked(settings config.Server) {
	current, only := c.status(), c.bridge.opts.Only
	switch {
	case len(only) > 0 && !slices.Contains(only, c.name):
		c.turnOffLocked(settings, config.ReasonNotInOnly, "")
	case settings.Disabled:
		if current.lastLists[catalog.Tools] == nil {
			c.rememberNamesLocked(settings)
		}
		c.turnOffLocked(settings, config.ReasonDisabled, "")
	case settings.Skip != nil:
		c.skipLocked(settings, settings.Skip.Reason, settings.Skip.Detail)
	case c.bridge.forwardsAdmissionHeader(&settings):
		c.skipLocked(settings, config.ReasonInvalidConfig, fmt.Sprintf(`"forwardHeader" would give the server the secret that admits callers; `+
			`have them send their key in another header than %s, as in "X-Api-Key:%[1]s"`, c.bridge.opts.AdmissionHeader))
	case !current.settings.RunsLike(settings) || current.phase == off || current.perCaller != c.bridge.runsPerCaller(&settings):
		c.launchLocked(settings)
	case current.phase == failed:
		c.stopSupervisorLocked()
		c.setLocked(startingStatus(settings))
	default:
		c.reconfigureLocked(settings)
	}
	c.configureCallersLocked()
}

// launchLocked takes up an entry that is new, has been turned on, or runs something else than before.
// The child stays idle if its saved lists will do and nothing else needs it.
func (c *child) launchLocked(settings config.Server) {
	c.stopSupervisorLocked()
	isHeld := c.resetUsage()
	next := c.loadListsLocked(settings)
	next.phase = idle
	switch {
	case settings.ListsDifferByCaller() && !c.bridge.opts.StartAll:
		for kind := range catalog.KindCount {
			next.lists[kind] = &itemList{}
		}
		next.hasUnlistedResources = true
	case isHeld || c.isEager(&next) || !next.hasUsableLists():
		next = startingStatus(settings)
	}
	c.setLocked(next)
}

// rememberNamesLocked lets a disabled entry keep the names in its saved lists.
func (c *child) rememberNamesLocked(settings config.Server) {
	c.stopSupervisorLocked()
	c.setLocked(c.loadListsLocked(settings))
}

// reconfigureLocked applies an edit that needs no restart, such as a new prefix or restriction.
func (c *child) reconfigureLocked(settings config.Server) {
	next := *c.status()
	tools := next.lists[catalog.Tools]
	hasOwnTools := tools != nil && (c.caller != nil || !settings.ListsDifferByCaller())
	var misfit error
	if hasOwnTools && !reflect.DeepEqual(next.settings.Restrictions, settings.Restrictions) {
		misfit = settings.CheckTools(namesOf(tools.sources))
	}
	if misfit != nil && next.phase == ready {
		c.skipLocked(settings, config.ReasonInvalidConfig, misfit.Error())
		return
	}
	if misfit != nil { // The lists may be out of date, so the running child decides.
		c.setLocked(startingStatus(settings))
		return
	}
	if next.phase == idle && settings.Eager && !next.settings.Eager && !settings.ListsDifferByCaller() {
		next.phase, next.since = waking, time.Now()
	}
	next.settings = settings
	for kind, list := range next.lists {
		if list != nil {
			next.lists[kind] = c.newItemList(settings, catalog.Kind(kind), list.sources)
		}
	}
	c.setLocked(next)
}
