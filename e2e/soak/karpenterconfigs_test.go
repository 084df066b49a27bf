package soak_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"sync"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv/faultproxy"
)

// hashHeader is where user data has the hash, by which OpenShift's Karpenter tells that nodes have drifted.
const hashHeader = "TargetConfigVersionHash"

// nodeConfigs holds the two settings that replace nodes: the cluster's SSH key, and each class's maxPods.
type nodeConfigs struct {
	mu sync.Mutex
	// asked has every value of a setting in turn, under sshConfig or the class's name. All start at 0.
	asked map[string][]int32
	// reached is how far into asked each class's published config has come.
	reached map[string]nodeConfig
	hashes  map[published]string
}

type nodeConfig struct{ sshKey, maxPods int32 }

type published struct {
	class string
	nodeConfig
}

func newNodeConfigs() *nodeConfigs {
	asked := map[string][]int32{sshConfig: {0}, "default": {0}}
	for _, name := range classNames {
		asked[name] = []int32{0}
	}
	return &nodeConfigs{asked: asked, reached: map[string]nodeConfig{}, hashes: map[published]string{}}
}

func (c *nodeConfigs) latest(setting string) int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asked[setting][len(c.asked[setting])-1]
}

// change mostly picks a value that was never asked for, and now and then takes the last change back.
func (c *nodeConfigs) change(dice *rand.Rand, setting string) int32 {
	c.mu.Lock()
	defer c.mu.Unlock()
	values := c.asked[setting]
	next := int32(100 + len(values))
	if len(values) > 1 && dice.IntN(4) == 0 {
		next = values[len(values)-2]
	}
	c.asked[setting] = append(values, next)
	return next
}

// guard boots from each EC2NodeClass as it is written.
func (c *nodeConfigs) guard(w *world) {
	w.frontOf("karpenter", w.hosted.Guest.Cluster).Inject(faultproxy.WritesTo("ec2nodeclasses"), faultproxy.After(func(ctx context.Context) {
		c.mu.Lock()
		defer c.mu.Unlock()
		class := faultproxy.RequestIn(ctx).Name
		userData, err := userDataOf(ctx, w, class)
		if err != nil {
			return // it is deleted, or the API server is down
		}
		if err := c.follow(ctx, class, userData); err != nil {
			w.violated(fmt.Errorf("class %s: %w", class, err))
		}
	}))
}

// follow fails unless a config is one that was asked for, no earlier than the last, under the one hash that it ever has.
func (c *nodeConfigs) follow(ctx context.Context, class, userData string) error {
	config, bootErr := boot(ctx, userData)
	headers, err := headersOf(userData)
	if err := errors.Join(bootErr, err); err != nil {
		return fmt.Errorf("a new node could not boot: %w", err)
	}
	hash, key := headers.Get(hashHeader), published{class, config}
	for other, otherHash := range c.hashes {
		if other.class == class && (other == key) != (otherHash == hash) {
			return fmt.Errorf("%+v had hash %s, and %+v has %s", other.nodeConfig, otherHash, config, hash)
		}
	}
	c.hashes[key] = hash
	at := c.reached[class]
	sshSteps, maxPodsSteps := slices.Index(c.asked[sshConfig][at.sshKey:], config.sshKey), slices.Index(c.asked[class][at.maxPods:], config.maxPods)
	if sshSteps < 0 || maxPodsSteps < 0 {
		return fmt.Errorf("nodes would be replaced to go back to %+v", config)
	}
	c.reached[class] = nodeConfig{sshKey: at.sshKey + int32(sshSteps), maxPods: at.maxPods + int32(maxPodsSteps)}
	return nil
}

func (c *nodeConfigs) isLatest(ctx context.Context, w *world, class string) error {
	userData, err := userDataOf(ctx, w, class)
	if err != nil {
		return err
	}
	config, err := boot(ctx, userData)
	if want := (nodeConfig{sshKey: c.latest(sshConfig), maxPods: c.latest(class)}); err == nil && config != want {
		return fmt.Errorf("class %s boots %+v, not %+v", class, config, want)
	}
	return err
}

func userDataOf(ctx context.Context, w *world, class string) (string, error) {
	var object awsv1.EC2NodeClass
	err := w.hosted.Guest.Client.Get(ctx, client.ObjectKey{Name: class}, &object)
	return ptr.Deref(object.Spec.UserData, ""), err
}

// boot returns the config that a new instance would get.
func boot(ctx context.Context, userData string) (nodeConfig, error) {
	payload, err := sim.FetchPayload(ctx, userData)
	if err != nil {
		return nodeConfig{}, err
	}
	kubelet, kubeletErr := payload.Kubelet()
	text, fileErr := payload.File("/etc/" + sshConfig)
	key, err := strconv.ParseInt(string(text), 10, 32)
	if err := errors.Join(kubeletErr, fileErr, err); err != nil {
		return nodeConfig{}, err
	}
	return nodeConfig{sshKey: int32(key), maxPods: kubelet.MaxPods}, nil
}

func headersOf(userData string) (http.Header, error) {
	pointer, err := sim.ParsePayload([]byte(userData))
	if err != nil {
		return nil, err
	}
	return pointer.Ignition.Config.Merge[0].HTTPHeaders.Parse()
}

// liveToken returns the name of a class's token Secret, and an error unless new nodes get its newest token.
func liveToken(ctx context.Context, w *world, class string) (string, error) {
	userData, err := userDataOf(ctx, w, class)
	if err != nil {
		return "", err
	}
	headers, err := headersOf(userData)
	if err != nil {
		return "", err
	}
	secret := &corev1.Secret{Namespace: awsNamespace, Name: "token-" + class + "-karpenter-" + headers.Get(hashHeader)}
	if err := w.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
		return "", err
	}
	if headers.Get("Authorization") != "Bearer "+base64.StdEncoding.EncodeToString(secret.Data["token"]) {
		return "", fmt.Errorf("class %s has an old token", class)
	}
	return secret.Name, nil
}
