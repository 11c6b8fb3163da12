package doctor

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// The codes of this check.
const (
	GuardIgnored       Code = "GuardIgnored"
	SettingRejected    Code = "SettingRejected"
	SettingIgnored     Code = "SettingIgnored"
	TLSHostWithoutRule Code = "TLSHostWithoutRule"
	RuleShadowed       Code = "RuleShadowed"
)

var settingsCheck = check{
	name:  "settings",
	reads: []*store.Kind{store.Ingresses, store.IngressClasses, store.IngressControllers},
	run:   (*checker).checkSettings,
	codes: []Entry{
		{
			Code: GuardIgnored, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "An allow-list or a login keeps nobody out: its key is misspelt, has an old prefix or is another controller's, or it is incomplete",
			Fix:   "Write the guard in the form that its controller reads",
		},
		{
			Code: SettingRejected, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "A controller drops or closes an Ingress, or refuses its configuration, for an invalid or forbidden value",
			Fix:   "Correct or remove what the cause names",
		},
		{
			Code: SettingIgnored, Severity: reconcile.SeverityWarning, Step: topology.StepRule,
			Cause: "An annotation or a setting that is meant for the controller changes nothing",
			Fix:   "Correct or remove what the cause names",
		},
		{
			Code: TLSHostWithoutRule, Severity: reconcile.SeverityWarning, Step: topology.StepCertificate,
			Cause: "A host in `spec.tls` gets the default certificate, because its Ingress has no rule for it",
			Fix:   "Add a rule for the host to this Ingress, or take the host out of `spec.tls`",
		},
		{
			Code: RuleShadowed, Severity: reconcile.SeverityWarning, Step: topology.StepRule,
			Cause: "A rule can never win: it repeats another, ranks below one that covers it, or has a pattern that is read as text",
			Fix:   "Remove one of the rules, or give each its own host or path",
		},
	},
}

var codesByEffect = map[engine.Effect]Code{
	engine.Ignored: SettingIgnored, engine.GuardIgnored: GuardIgnored, engine.Rejected: SettingRejected,
	engine.Shadowed: RuleShadowed, engine.Uncertified: TLSHostWithoutRule,
}

// served is a controller with all of its Ingresses.
type served struct {
	routing.Controller

	ingresses []*networkingv1.Ingress
}

// byController is empty if it is not known who serves an Ingress.
func (s *Snapshot) byController() (all []*served) {
	if !s.fromFiles && s.Unseen(object.IngressController, "") != nil { // One may have adopted the class.
		return nil
	}
	groups := map[string]*served{}
	for _, ingress := range listed[*networkingv1.Ingress](s, object.Ingress) {
		controller := s.model.Classes.ControllerOf(ingress)
		key := fmt.Sprintf("%p %p", controller.Managed, controller.NotWatchedBy)
		for _, workload := range controller.Workloads {
			key += workload.Ref.String()
		}
		if len(controller.Workloads) == 0 || controller.Guessed {
			key += controller.ClassName
		}
		if groups[key] == nil {
			groups[key] = &served{Controller: controller}
			all = append(all, groups[key])
		}
		groups[key].ingresses = append(groups[key].ingresses, ingress)
	}
	return all
}

func (c *checker) checkSettings() {
	for _, controller := range c.byController() {
		// Its flags say which annotations it reads.
		unfound := controller.Managed == nil && len(controller.Workloads) == 0 && !c.fromFiles
		if unfound && !c.seesOptional(c.model.WorkloadsUnseen, "list Deployments and DaemonSets") {
			continue
		}
		for _, fault := range controller.Review(controller.ingresses) {
			c.findFault(object.RefOf(object.Ingress, fault.Ingress), fault, fault.Ingress.Annotations)
		}
		if len(controller.Workloads) == 0 && c.seesOptional(c.model.WorkloadsUnseen, "list Deployments and DaemonSets") {
			c.skip("a controller's settings are checked only where its workload is found, and runs " + strings.Join(routing.EngineTitles(), " or "))
		}
	}
	for _, workload := range c.model.Classes.Workloads {
		if workload.Doubt != "" {
			c.skip(workload.Unseen.Error())
		} else if reviewer := routing.ReviewerOf(workload.Engine); reviewer != nil && c.seesOptional(workload.Unseen, "read the controllers' settings") {
			for _, fault := range reviewer.ReviewSettings(workload.Setup()) {
				c.findFault(SettingsOf(workload), fault, workload.Settings)
			}
		}
	}
	for _, kind := range []object.Kind{object.HTTPRoute, object.GRPCRoute} {
		for _, route := range c.lists[kind].items {
			for _, key := range routing.ForeignGuards(route.Full.GetAnnotations(), "none") {
				c.findWithFix(Topic{}, GuardIgnored, object.RefOf(kind, route.Full), "Use a filter or a policy of the Gateway's controller, and remove the annotation",
					"the annotation "+key+" counts only on an Ingress")
			}
		}
	}
	for _, name := range c.model.Names {
		c.checkRanks(name)
		c.checkLanes(name)
	}
}

// SettingsOf names the object in which a workload's settings are mended.
func SettingsOf(workload *routing.Workload) object.Ref {
	if workload.Managed != nil {
		return object.RefOf(object.IngressController, workload.Managed)
	}
	namespace, name, _ := strings.Cut(workload.ConfigMap, "/")
	return object.Ref{Kind: object.ConfigMap, Namespace: namespace, Name: name}
}

// findFault leaves a refusal alone if the value at fault is one that the files do not give.
func (c *checker) findFault(ref object.Ref, fault engine.Fault, values map[string]string) {
	var topic Topic
	if fault.Effect == engine.Uncertified {
		entries := fault.Ingress.Spec.TLS
		entry := entries[slices.IndexFunc(entries, func(one networkingv1.IngressTLS) bool { return slices.Contains(one.Hosts, fault.Key) })]
		topic = Topic{Host: fault.Key, Via: object.Ref{Kind: object.Secret, Namespace: ref.Namespace, Name: entry.SecretName}}
	}
	if c.isPlaceholder(fault.Cause) || (fault.Effect != engine.GuardIgnored && c.isPlaceholder(values[fault.Key])) {
		c.skip(elsewhere)
	} else {
		c.findWithFix(topic, codesByEffect[fault.Effect], ref, fault.Fix, fault.Cause)
	}
}
