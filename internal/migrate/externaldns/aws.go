package externaldns

import (
	"cmp"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

func (t *translation) route53() {
	backend := &v1alpha1.Route53Backend{
		RoleARN: t.take("aws-assume-role", "route53.roleARN"), PreferCNAME: t.on("aws-prefer-cname"),
		Region: t.variable("AWS_REGION", "AWS_DEFAULT_REGION"),
	}
	t.spec.Route53 = backend
	t.carry("aws-prefer-cname", "route53.preferCNAME")
	t.readZoneType("aws-zone-type", "route53.zoneType")
	if endpoint := t.variable("AWS_ENDPOINT_URL_ROUTE_53", "AWS_ENDPOINT_URL"); endpoint != "" {
		printed, _ := t.carryURL("provider", "AWS_ENDPOINT_URL", migrate.Value{Text: endpoint})
		backend.Endpoint = v1alpha1.CloudEndpoint(printed)
	}
	keys := t.awsKeys()
	if keys == nil {
		t.podIdentity(awsIdentity)
		return
	}
	backend.SecretRef = &v1alpha1.SecretRef{}
	t.useKeys(backend.SecretRef, keys...)
	if !t.env["AWS_SESSION_TOKEN"].Empty() {
		t.toDo("Portico takes no AWS_SESSION_TOKEN. Give its Secret a lasting access key.")
	}
}

// variable returns the first of some variables that is set. It is not for credentials.
func (t *translation) variable(names ...string) string {
	for _, name := range names {
		if value := t.env[name]; value.Unknown != nil {
			t.fail("provider", "%s is unknown: %v", name, value.Unknown)
		} else if value.Text != "" {
			return value.Text
		}
	}
	return ""
}

// awsKeys follows AWS's library, for which --aws-profile comes before the variables, and those before the file. It is nil without any.
func (t *translation) awsKeys() []secretKey {
	profiles := t.list("aws-profile")
	if len(profiles) == 0 && !t.env["AWS_ACCESS_KEY_ID"].Empty() {
		return []secretKey{variableKey("accessKeyID", t.env, "AWS_ACCESS_KEY_ID"), variableKey("secretAccessKey", t.env, "AWS_SECRET_ACCESS_KEY")}
	}
	if len(profiles) > 1 {
		t.refuse("aws-profile", "a DNSTarget is for one account, so only the first profile's zones would be kept up")
	}
	name := t.awsCredentialsFile()
	if name == "" {
		if len(profiles) > 0 {
			t.refuse("aws-profile", "no credentials file is mounted from a Secret, so Portico would use its pod's own identity")
		}
		return nil
	}
	t.carry("aws-profile", "route53.secretRef")
	profile, file := cmp.Or(append(profiles, t.variable("AWS_PROFILE"), "default")...), t.file(name)
	settings := profileIn(file.Text, profile)
	if file.Unknown == nil && (settings["aws_access_key_id"] == "" || settings["role_arn"] != "") {
		t.refuse("aws-profile", "the profile "+profile+" of "+name+" is not a plain access key, so its Secret and route53.roleARN are left to you")
	}
	keyOf := func(wanted, setting string) secretKey {
		return secretKey{wanted, migrate.Value{Text: settings[setting]}, setting + " of the profile " + profile + " in " + name}
	}
	return []secretKey{keyOf("accessKeyID", "aws_access_key_id"), keyOf("secretAccessKey", "aws_secret_access_key")}
}

func (t *translation) awsCredentialsFile() string {
	if name := t.variable("AWS_SHARED_CREDENTIALS_FILE"); name != "" {
		return name
	}
	for _, home := range []string{t.env["HOME"].Text, "/root", "/home/nonroot"} {
		if name := home + "/.aws/credentials"; t.Mounted(name).Secret != "" {
			return name
		}
	}
	return ""
}

// profileIn returns one section of an INI file.
func profileIn(file, profile string) map[string]string {
	settings, inside := map[string]string{}, false
	for line := range strings.Lines(file) {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "[") {
			inside = strings.Trim(line, "[] ") == profile
		} else if key, value, isSetting := strings.Cut(line, "="); inside && isSetting {
			settings[strings.ToLower(strings.TrimSpace(key))] = strings.TrimSpace(value)
		}
	}
	return settings
}
