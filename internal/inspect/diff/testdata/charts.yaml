apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app, namespace: shop}
spec:
  interval: 1h
  chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: ConfigMap, name: values}, {kind: Secret, name: hidden}]
  values:
    image: {repository: app, tag: '1'}
    ingress: {className: inner, hosts: [app.example]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: values, namespace: shop}, data: {values.yaml: 'auth: on'}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: theme, namespace: shop}, data: {colour: red}}
---
{apiVersion: v1, kind: Secret, metadata: {name: hidden, namespace: shop}, stringData: {values.yaml: 'ENC[AES256_GCM,data:token,type:str]'}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: wiki, namespace: argocd}, spec: {destination: {namespace: wiki},
  source: {repoURL: 'https://charts.example', chart: wiki, targetRevision: '3', helm: {values: 'login: true'}}}}
