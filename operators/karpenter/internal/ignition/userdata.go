package ignition

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/coreos/ignition/v2/config/v3_2/types"
	"k8s.io/utils/ptr"
)

const (
	authorizationHeader = "Authorization"
	poolHeader          = "NodePool"
	// hashHeader is all that OpenShift's Karpenter compares of two user data.
	hashHeader = "TargetConfigVersionHash"
)

// UserData is the Ignition config with which an instance asks for its payload.
type UserData string

// pointer is what user data says.
type pointer struct {
	endpoint  string
	authority []types.Resource
	proxy     types.Proxy
	// pool is namespace/name.
	pool, hash, token string
}

// CheckEndpoint returns an error unless endpoint is a host, with or without a port.
func CheckEndpoint(endpoint string) error {
	if parsed, err := url.Parse("https://" + endpoint); err != nil || parsed.Host != endpoint {
		return errors.New("write it as host or host:port")
	}
	_, err := hostPort("https://" + endpoint)
	return err
}

func (p pointer) config() types.Config {
	return types.Config{Ignition: types.Ignition{
		Version:  types.MaxVersion.String(),
		Proxy:    p.proxy,
		Security: types.Security{TLS: types.TLS{CertificateAuthorities: p.authority}},
		Config: types.IgnitionConfig{Merge: []types.Resource{{
			Source: new("https://" + p.endpoint + "/ignition"),
			HTTPHeaders: types.HTTPHeaders{
				{Name: authorizationHeader, Value: new("Bearer " + base64.StdEncoding.EncodeToString([]byte(p.token)))},
				{Name: poolHeader, Value: &p.pool},
				{Name: hashHeader, Value: &p.hash},
			},
		}}},
	}}
}

// encode returns previous with only its token replaced, if that says the same. Karpenter sees bytes,
// and another version of the Ignition library, or HyperShift's, may write other ones.
func (p pointer) encode(previous UserData) (UserData, error) {
	config := p.config()
	text, err := json.Marshal(config)
	if err != nil {
		return "", fmt.Errorf("encoding user data: %w", err)
	}
	fresh := UserData(text)
	rotated := UserData(strings.Replace(string(previous), previous.header(authorizationHeader), fresh.header(authorizationHeader), 1))
	if reflect.DeepEqual(rotated.parse(), fresh.parse()) {
		return rotated, nil
	}
	return fresh, nil
}

// parse returns an empty config for anything that is not one.
func (u UserData) parse() types.Ignition {
	var config types.Config
	if json.Unmarshal([]byte(u), &config) != nil {
		return types.Ignition{}
	}
	return config.Ignition
}

func (u UserData) source() types.Resource {
	if merge := u.parse().Config.Merge; len(merge) > 0 {
		return merge[0]
	}
	return types.Resource{}
}

func (u UserData) header(name string) string {
	headers := u.source().HTTPHeaders
	if i := slices.IndexFunc(headers, func(header types.HTTPHeader) bool { return header.Name == name }); i >= 0 {
		return ptr.Deref(headers[i].Value, "")
	}
	return ""
}

// Hash returns the hash of the config that the user data asks for, or "".
func (u UserData) Hash() string { return u.header(hashHeader) }

// Token returns the token that the user data presents, or "".
func (u UserData) Token() string {
	token, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(u.header(authorizationHeader), "Bearer "))
	return string(token)
}

func (u UserData) endpoint() string {
	address, err := url.Parse(ptr.Deref(u.source().Source, ""))
	if err != nil {
		return ""
	}
	return address.Host
}
