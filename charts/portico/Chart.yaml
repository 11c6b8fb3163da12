apiVersion: v2
name: portico
description: Looks after the way into a Kubernetes cluster, from the DNS name to the ingress controller
type: application
# `make publish` sets both versions.
version: 0.0.0
appVersion: dev
# The CRDs use CEL's functions for addresses, which came with 1.31. The -0 admits versions such as v1.31.4-eks-1.
kubeVersion: ">=1.31.0-0"
