package nodeclass

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	awsv1 "github.com/aws/karpenter-provider-aws/pkg/apis/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	v1 "github.com/nodeworks-operators/nodeworks/operators/karpenter/api/v1"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/hosted"
	"github.com/nodeworks-operators/nodeworks/operators/karpenter/internal/ignition"
)

// DefaultName names the class that every cluster has.
const DefaultName = "default"

var defaultVolumes = []v1.BlockDeviceMapping{{
	DeviceName: "/dev/xvda", EBS: v1.BlockDevice{VolumeSizeGiB: 120, VolumeType: v1.VolumeTypeGP3, Encrypted: v1.EncryptionStateEncrypted},
}}

// Default returns the class that every cluster has.
func Default(plane *hosted.Plane) *v1.OpenshiftEC2NodeClass {
	infraID := plane.Spec.InfraID
	return &v1.OpenshiftEC2NodeClass{Name: DefaultName, Spec: v1.OpenshiftEC2NodeClassSpec{
		SubnetSelectorTerms:        []v1.SubnetSelectorTerm{{Tags: v1.SelectorTags{"kubernetes.io/role/internal-elb": "1", "kubernetes.io/cluster/" + infraID: "*"}}},
		SecurityGroupSelectorTerms: []v1.SecurityGroupSelectorTerm{{Tags: v1.SelectorTags{"karpenter.sh/discovery": infraID}}},
	}}
}

// translate returns a valid class's spec in Karpenter's terms, less what withBoot adds. Karpenter
// replaces nodes when a field differs, so each must come out as HyperShift's operator writes it.
func translate(spec v1.OpenshiftEC2NodeClassSpec, plane *hosted.Plane) awsv1.EC2NodeClassSpec {
	tags, _ := mergeTags(spec.Tags, plane.Tags)
	translated := awsv1.EC2NodeClassSpec{
		AssociatePublicIPAddress: when(spec.IPAddressAssociation, v1.IPAddressAssociationPublic, true, false),
		DetailedMonitoring:       when(spec.Monitoring, v1.MonitoringStateDetailed, true, false),
		InstanceProfile:          unlessZero(plane.Annotations[hosted.InstanceProfileAnnotation]),
		InstanceStorePolicy:      unlessZero(awsv1.InstanceStorePolicy(spec.InstanceStorePolicy)),
		Tags:                     tags,
		Kubelet:                  translateKubelet(spec.Kubelet.PlannedKubeletSettings),
		MetadataOptions: unlessZero(awsv1.MetadataOptions{
			HTTPEndpoint:            when(spec.MetadataOptions.Access, v1.MetadataAccessHTTPEndpoint, "enabled", "disabled"),
			HTTPProtocolIPv6:        when(spec.MetadataOptions.HTTPIPProtocol, v1.MetadataHTTPProtocolIPv6, "enabled", "disabled"),
			HTTPPutResponseHopLimit: unlessZero(spec.MetadataOptions.HTTPPutResponseHopLimit),
			HTTPTokens:              unlessZero(lower(spec.MetadataOptions.HTTPTokens)),
		}),
	}
	defaults := Default(plane).Spec
	for _, term := range orDefault(spec.SubnetSelectorTerms, defaults.SubnetSelectorTerms) {
		translated.SubnetSelectorTerms = append(translated.SubnetSelectorTerms, awsv1.SubnetSelectorTerm{Tags: term.Tags, ID: term.ID})
	}
	for _, term := range orDefault(spec.SecurityGroupSelectorTerms, defaults.SecurityGroupSelectorTerms) {
		translated.SecurityGroupSelectorTerms = append(translated.SecurityGroupSelectorTerms, awsv1.SecurityGroupSelectorTerm{Tags: term.Tags, ID: term.ID, Name: term.Name})
	}
	for _, term := range spec.CapacityReservationSelectorTerms {
		translated.CapacityReservationSelectorTerms = append(translated.CapacityReservationSelectorTerms, awsv1.CapacityReservationSelectorTerm{
			Tags: term.Tags, ID: term.ID, OwnerID: term.OwnerID, InstanceMatchCriteria: lower(term.InstanceMatchCriteria),
		})
	}
	for _, mapping := range orDefault(spec.BlockDeviceMappings, defaultVolumes) {
		translated.BlockDeviceMappings = append(translated.BlockDeviceMappings, translateVolume(mapping))
	}
	return translated
}

// withBoot returns the spec with a generation's AMIs and user data.
func withBoot(spec awsv1.EC2NodeClassSpec, generation ignition.Generation) awsv1.EC2NodeClassSpec {
	spec.AMIFamily, spec.UserData, spec.AMISelectorTerms = new(awsv1.AMIFamilyCustom), new(string(generation.Value())), nil
	amis := generation.AMIs()
	for _, arch := range slices.Sorted(maps.Keys(amis)) {
		spec.AMISelectorTerms = append(spec.AMISelectorTerms, awsv1.AMISelectorTerm{ID: amis[arch]})
	}
	return spec
}

func translateVolume(mapping v1.BlockDeviceMapping) *awsv1.BlockDeviceMapping {
	volume := &awsv1.BlockDevice{
		DeleteOnTermination: when(mapping.EBS.DeleteOnTermination, v1.DeleteOnTerminationPolicyDelete, true, false),
		Encrypted:           when(mapping.EBS.Encrypted, v1.EncryptionStateEncrypted, true, false),
		IOPS:                mapping.EBS.IOPS,
		KMSKeyID:            unlessZero(mapping.EBS.KMSKeyID),
		SnapshotID:          unlessZero(mapping.EBS.SnapshotID),
		Throughput:          mapping.EBS.Throughput,
		VolumeType:          unlessZero(lower(mapping.EBS.VolumeType)),
	}
	if mapping.EBS.VolumeSizeGiB != 0 {
		volume.VolumeSize = new(resource.MustParse(fmt.Sprintf("%dGi", mapping.EBS.VolumeSizeGiB)))
	}
	return &awsv1.BlockDeviceMapping{DeviceName: unlessZero(mapping.DeviceName), RootVolume: mapping.RootVolume == v1.RootVolumeDesignationRootVolume, EBS: volume}
}

// translateKubelet keeps the settings' names and types, which are Karpenter's too.
func translateKubelet(settings v1.PlannedKubeletSettings) awsv1.KubeletConfiguration {
	if settings.IsZero() {
		return nil
	}
	settings.EvictionSoftGracePeriod = maps.Clone(settings.EvictionSoftGracePeriod)
	for signal, period := range settings.EvictionSoftGracePeriod {
		parsed, _ := time.ParseDuration(period) // validate has refused what does not parse
		settings.EvictionSoftGracePeriod[signal] = parsed.String()
	}
	fields, _ := settings.Fields() // numbers, text and maps of text always encode
	translated := awsv1.KubeletConfiguration{}
	for name, value := range fields {
		translated[name] = apiextensionsv1.JSON{Raw: value}
	}
	return translated
}

// when translates an enum of two values, which may be unset.
func when[Enum ~string, T bool | string](value, first Enum, ifFirst, otherwise T) *T {
	switch value {
	case "":
		return nil
	case first:
		return &ifFirst
	}
	return &otherwise
}

func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func lower[Enum ~string](value Enum) string { return strings.ToLower(string(value)) }

func orDefault[T any](given, fallback []T) []T {
	if len(given) == 0 {
		return fallback
	}
	return given
}
