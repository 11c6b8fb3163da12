"""Installs Portico and an ingress controller, and outputs its address."""

import pulumi
import pulumi_portico as portico

SNIPPET = """\
map $http_upgrade $is_websocket {
  default "no";
  websocket "yes";
}
"""

config = pulumi.Config()

installation = portico.Installation(
    "portico",
    values=portico.InstallationValuesArgs(
        image=portico.InstallationValuesImageArgs(
            repository=config.require("imageRepository"),
            tag=config.require("imageTag"),
        ),
        parts={"ingress": portico.InstallationValuesPartsArgs(enabled=True)},
    ),
)

public = portico.IngressController(
    "public",
    spec=portico.IngressControllerSpecArgs(engine="IngressNGINX", config={"http-snippet": SNIPPET}),
    opts=pulumi.ResourceOptions(depends_on=[installation]),
)

pulumi.export("address", public.address)
