// This does what the Node.js language host would.
import * as portico from "@portico-k8s/pulumi";
import * as pulumi from "@pulumi/pulumi";
import { LocalWorkspace } from "@pulumi/pulumi/automation";

// The example, and resources whose nested fields take its output.
async function program() {
  const { address } = await import("./index");
  const label = address.apply((a) => "at-" + a.replaceAll(".", "-"));
  new portico.IngressController("second", {
    spec: {
      namespace: label,
      publish: { platform: "MetalLB", addresses: [pulumi.interpolate`${address}0`] },
      placement: { tolerations: [{ key: label, operator: "Exists" }] },
    },
  });
  new portico.DNSTarget("lan", { waitForReady: false, spec: { owner: label, domains: ["home.example"], builtin: {} } });
  return { address };
}

async function main() {
  const stack = await LocalWorkspace.selectStack({ stackName: "test", projectName: "ingress", program }, { workDir: "." });
  await (process.env.STEP === "up" ? stack.up() : stack.preview({ expectNoChanges: process.env.STEP === "unchanged" }));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
