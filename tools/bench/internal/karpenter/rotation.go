package karpenter

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/sim"
	"github.com/nodeworks-operators/nodeworks/shared/testenv"
	"github.com/nodeworks-operators/nodeworks/tools/bench/internal/report"
)

const (
	rotations     = 50
	rotationLimit = 500 * time.Millisecond
)

// measureRotation times a rotation, from starting it to seeing the token in the EC2NodeClass.
func (r *rig) measureRotation(ctx context.Context, hosted *sim.HostedCluster, class *v1.OpenshiftEC2NodeClass) error {
	ctx, cancel := context.WithTimeout(ctx, testenv.Patience)
	defer cancel()
	// Version 0 starts from what the server has cached, without waiting for it to be fresh.
	changes, err := hosted.Guest.Client.Watch(ctx, &awsv1.EC2NodeClassList{}, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	if err != nil {
		return err
	}
	var times []time.Duration
	for range rotations {
		began := time.Now()
		token, err := hosted.Ignition.Rotate(ctx, sim.TokenSecretName(class))
		if err != nil {
			return err
		}
		if !sees(changes, base64.StdEncoding.EncodeToString([]byte(token))) {
			return errors.New("a rotated token never reached the EC2NodeClass")
		}
		times = append(times, time.Since(began))
	}
	worst := slices.Max(times)
	r.run.Add(report.Row{
		Work: fmt.Sprintf("token rotated to EC2NodeClass, median and worst of %d", rotations), Peer: "up to 10 h",
		Ours: medianAndWorst(times), Target: "< " + report.Seconds(rotationLimit).Text, Missed: worst >= rotationLimit,
	})
	return nil
}

func sees(changes watch.Interface, text string) bool {
	for change := range changes.ResultChan() {
		if class, ok := change.Object.(*awsv1.EC2NodeClass); ok && strings.Contains(*class.Spec.UserData, text) {
			return true
		}
	}
	return false
}
