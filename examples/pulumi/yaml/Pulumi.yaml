name: ingress
description: Installs Portico and an ingress controller, and outputs its address
runtime: yaml

config:
  imageRepository: {type: string}
  imageTag: {type: string}

resources:
  portico:
    type: portico:Installation
    properties:
      values:
        image:
          repository: ${imageRepository}
          tag: ${imageTag}
        parts:
          ingress: {enabled: true}

  public:
    type: portico:IngressController
    properties:
      spec:
        engine: IngressNGINX
        config:
          http-snippet: |
            map $http_upgrade $is_websocket {
              default "no";
              websocket "yes";
            }
    options:
      dependsOn: ["${portico}"]

outputs:
  address: ${public.address}
