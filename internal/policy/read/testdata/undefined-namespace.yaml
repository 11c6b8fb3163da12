apiVersion: portico.dev/v1alpha1
kind: ExposurePolicy
metadata: {name: default}
spec:
  limitSecretReferences: {namespaceSelector: {matchLabels: {limited: "true"}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {limited: "true"}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}, spec: {imagePullSecrets: [{name: registry}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: undefined}, spec: {imagePullSecrets: [{name: registry}]}}
