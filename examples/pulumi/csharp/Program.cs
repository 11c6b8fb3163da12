using System.Collections.Generic;
using Pulumi;
using Pulumi.Portico.Inputs;
using Portico = Pulumi.Portico;

const string Snippet = """
    map $http_upgrade $is_websocket {
      default "no";
      websocket "yes";
    }

    """;

return await Deployment.RunAsync(() =>
{
    var config = new Pulumi.Config();

    var installation = new Portico.Installation("portico", new()
    {
        Values = new InstallationValuesArgs
        {
            Image = new InstallationValuesImageArgs
            {
                Repository = config.Require("imageRepository"),
                Tag = config.Require("imageTag"),
            },
            Parts = { { "ingress", new InstallationValuesPartsArgs { Enabled = true } } },
        },
    });

    var ingress = new Portico.IngressController("public", new()
    {
        Spec = new IngressControllerSpecArgs
        {
            Engine = "IngressNGINX",
            Config = { { "http-snippet", Snippet } },
        },
    }, new CustomResourceOptions { DependsOn = { installation } });

    return new Dictionary<string, object?> { ["address"] = ingress.Address };
});
