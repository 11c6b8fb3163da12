import * as portico from "@portico-k8s/pulumi";
import * as pulumi from "@pulumi/pulumi";

const snippet = `map $http_upgrade $is_websocket {
  default "no";
  websocket "yes";
}
`;

const config = new pulumi.Config();

const installation = new portico.Installation("portico", {
  values: {
    image: { repository: config.require("imageRepository"), tag: config.require("imageTag") },
    parts: { ingress: { enabled: true } },
  },
});

const ingress = new portico.IngressController(
  "public",
  { spec: { engine: "IngressNGINX", config: { "http-snippet": snippet } } },
  { dependsOn: installation },
);

export const address = ingress.address;
