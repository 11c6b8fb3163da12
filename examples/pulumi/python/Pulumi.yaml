name: ingress
description: Installs Portico and an ingress controller, and outputs its address
runtime: python
