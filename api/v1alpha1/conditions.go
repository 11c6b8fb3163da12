package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// GetConditions returns status.conditions.
func (c *ClusterDNS) GetConditions() []metav1.Condition { return c.Status.Conditions }

// GetConditions returns status.conditions.
func (t *DNSTarget) GetConditions() []metav1.Condition { return t.Status.Conditions }

// GetConditions returns status.conditions.
func (p *ExposurePolicy) GetConditions() []metav1.Condition { return p.Status.Conditions }

// GetConditions returns status.conditions.
func (c *IngressController) GetConditions() []metav1.Condition { return c.Status.Conditions }

// GetConditions returns status.conditions.
func (r *Router) GetConditions() []metav1.Condition { return r.Status.Conditions }
