package sim

import (
	"context"
	"crypto/rand"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
)

// The one place in which the stand-in for AWS has anything.
const (
	Region        = "us-west-2"
	Zone          = Region + "a"
	Subnet        = "subnet-0a1b2c3d"
	SecurityGroup = "sg-0a1b2c3d"
	zoneID        = "usw2-az1"
)

// AWS stands in for EC2 and STS, and for the little of IAM that Karpenter asks, at their real protocol.
// EC2 takes only the keys that its STS has given out, though it checks no signature.
type AWS struct {
	server *httptest.Server

	mu        sync.Mutex
	behaviour Behaviour
	calls     map[string]int
	accessKey string
	instances map[string]*Instance
	templates map[string]launchTemplate
}

// Behaviour is what a test can choose of the stand-in.
type Behaviour struct {
	// Latency delays each call.
	Latency time.Duration
	// Down fails each call.
	Down bool
	// Trusts decides on a web identity. With nil any is taken.
	Trusts func(ctx context.Context, role, token string) error
	// Boot is given each instance that CreateFleet launches.
	Boot func(Instance)
}

// Instance is an EC2 instance.
type Instance struct {
	ID, Type, Image string
	Address         netip.Addr
	UserData        string
	Tags            map[string]string
	Terminated      bool
}

// Name returns the instance's private DNS name.
func (i Instance) Name() string {
	return "ip-" + strings.ReplaceAll(i.Address.String(), ".", "-") + "." + Region + ".compute.internal"
}

// ProviderID returns the instance as a Node or NodeClaim names it.
func (i Instance) ProviderID() string { return "aws:///" + Zone + "/" + i.ID }

// StartAWS starts the stand-in. The caller must Close it.
func StartAWS() *AWS {
	a := &AWS{calls: map[string]int{}, accessKey: "ASIA" + rand.Text(), instances: map[string]*Instance{}, templates: map[string]launchTemplate{}}
	a.server = httptest.NewServer(http.HandlerFunc(a.serve))
	return a
}

// Close stops the stand-in.
func (a *AWS) Close() { a.server.Close() }

// URL is the endpoint of every service.
func (a *AWS) URL() string { return a.server.URL }

// Environment returns the variables that keep a program's AWS SDK on the stand-in.
func (a *AWS) Environment() map[string]string {
	// The client with which the SDK assumes a credentials file's role is made before it has read AWS_ENDPOINT_URL.
	return map[string]string{"AWS_ENDPOINT_URL": a.URL(), "AWS_ENDPOINT_URL_STS": a.URL(), "AWS_EC2_METADATA_DISABLED": "true"}
}

// Options does the same for an SDK in this process, and gives it a key.
func (a *AWS) Options() []func(*config.LoadOptions) error {
	return []func(*config.LoadOptions) error{
		config.WithBaseEndpoint(a.URL()), config.WithEC2IMDSClientEnableState(imds.ClientDisabled),
		config.WithSharedConfigFiles([]string{}), config.WithSharedCredentialsFiles([]string{}),
		config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(a.accessKey, "simulated", "")),
	}
}

// Change changes how the stand-in behaves from now on.
func (a *AWS) Change(change func(*Behaviour)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.behaviour)
}

// Calls returns how often an action has been called.
func (a *AWS) Calls(action string) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.calls[action]
}

// Launch adds a running instance, which nothing boots.
func (a *AWS) Launch() Instance {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.add(Instance{Type: instanceTypes[0].name, Image: "ami-0"})
}

func (a *AWS) add(instance Instance) Instance {
	number := len(a.instances) + 10
	instance.ID, instance.Address = fmt.Sprintf("i-%017x", number), netip.AddrFrom4([4]byte{10, 0, byte(number / 250), byte(number%250 + 1)})
	a.instances[instance.ID] = &instance
	return instance
}

// Terminate ends an instance.
func (a *AWS) Terminate(id string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.instances[id].Terminated = true
}

// Running returns the instances that have not been terminated, oldest first.
func (a *AWS) Running() []Instance {
	a.mu.Lock()
	defer a.mu.Unlock()
	var running []Instance
	for _, id := range slices.Sorted(maps.Keys(a.instances)) {
		if !a.instances[id].Terminated {
			running = append(running, *a.instances[id])
		}
	}
	return running
}

// apiError is an error as AWS sends it.
type apiError struct {
	status        int
	code, message string
}

func (a *AWS) serve(w http.ResponseWriter, r *http.Request) {
	if err := r.ParseForm(); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	action := r.Form.Get("Action")
	a.mu.Lock()
	a.calls[action]++
	behaviour := a.behaviour
	a.mu.Unlock()
	time.Sleep(behaviour.Latency)

	var body string
	var failure *apiError
	switch {
	case behaviour.Down:
		failure = &apiError{http.StatusForbidden, "Blocked", "the stand-in is down"} // a code that the SDK does not retry
	case action == "AssumeRoleWithWebIdentity":
		body, failure = a.assumeRole(r.Context(), r.Form, behaviour)
	case !strings.Contains(r.Header.Get("Authorization"), "Credential="+a.accessKey+"/"):
		failure = &apiError{http.StatusUnauthorized, "AuthFailure", "the key is not one that STS gave out"}
	case r.Form.Get("DryRun") == "true":
		failure = &apiError{http.StatusPreconditionFailed, "DryRunOperation", "the request would have succeeded"}
	default:
		body, failure = a.act(action, r.Form)
	}
	w.Header().Set("Content-Type", "text/xml")
	if failure == nil {
		fmt.Fprint(w, element(action+"Response", body))
		return
	}
	w.WriteHeader(failure.status)
	detail := element("Error", text("Code", failure.code), text("Message", failure.message))
	if r.Form.Get("Version") == ec2Version {
		fmt.Fprint(w, element("Response", element("Errors", detail)))
	} else {
		fmt.Fprint(w, element("ErrorResponse", detail))
	}
}

func (a *AWS) assumeRole(ctx context.Context, form url.Values, behaviour Behaviour) (string, *apiError) {
	if behaviour.Trusts != nil {
		if err := behaviour.Trusts(ctx, form.Get("RoleArn"), form.Get("WebIdentityToken")); err != nil {
			return "", &apiError{http.StatusForbidden, "AccessDenied", err.Error()}
		}
	}
	return element("AssumeRoleWithWebIdentityResult", element("Credentials",
		text("AccessKeyId", a.accessKey), text("SecretAccessKey", "simulated"), text("SessionToken", "simulated"),
		text("Expiration", time.Now().Add(time.Hour).UTC().Format(time.RFC3339)))), nil
}

func element(name string, children ...string) string {
	return "<" + name + ">" + strings.Join(children, "") + "</" + name + ">"
}

func text[T string | int](name string, value T) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, fmt.Append(nil, value)) // a Builder takes everything
	return element(name, escaped.String())
}

func item(children ...string) string { return element("item", children...) }

// numbered returns the values of a list parameter, whose keys have %d for the position.
func numbered(form url.Values, key string) []string {
	var values []string
	for i := 1; form.Has(fmt.Sprintf(key, i)); i++ {
		values = append(values, form.Get(fmt.Sprintf(key, i)))
	}
	return values
}

// filter returns the values of a filter, and whether the request has it.
func filter(form url.Values, name string) ([]string, bool) {
	i := slices.Index(numbered(form, "Filter.%d.Name"), name)
	return numbered(form, fmt.Sprintf("Filter.%d.Value.%%d", i+1)), i >= 0
}
