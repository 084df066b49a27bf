module github.com/nodeworks-operators/nodeworks/e2e

go 1.27.0

require (
	github.com/aws/karpenter-provider-aws v1.15.3
	github.com/go-logr/logr v1.4.4
	github.com/google/go-cmp v0.7.0
	github.com/k8stopologyawareschedwg/noderesourcetopology-api v0.1.4
	github.com/nodeworks-operators/nodeworks/operators/karpenter v0.0.0-00010101000000-000000000000
	github.com/nodeworks-operators/nodeworks/operators/kube-scheduler v0.0.0-00010101000000-000000000000
	github.com/nodeworks-operators/nodeworks/operators/machineset v0.0.0-00010101000000-000000000000
	github.com/nodeworks-operators/nodeworks/operators/numaresources v0.0.0-00010101000000-000000000000
	github.com/nodeworks-operators/nodeworks/shared v0.0.0
	github.com/onsi/ginkgo/v2 v2.40.4
	github.com/onsi/gomega v1.47.9
	github.com/openshift/api v0.0.0-20260318185450-1f2fa3f09f4e
	github.com/openshift/hypershift/api v0.0.0-20251113182218-95835694eb99
	github.com/operator-framework/api v0.47.1
	golang.org/x/sync v0.25.0
	k8s.io/api v0.37.3
	k8s.io/apimachinery v0.37.3
	k8s.io/client-go v0.37.3
	k8s.io/klog/v2 v2.140.0
	k8s.io/pod-security-admission v0.37.3
	k8s.io/utils v0.0.0-20261209134722-0fdc4ec4e9cd
	sigs.k8s.io/controller-runtime v0.25.3
	sigs.k8s.io/karpenter v1.15.3
	sigs.k8s.io/yaml v1.6.0
)

require (
	cel.dev/expr v0.25.3 // indirect
	cyphar.com/go-pathrs v0.2.5 // indirect
	github.com/JeffAshton/win_pdh v0.0.0-20161109143554-76bb4ee9f0ab // indirect
	github.com/Masterminds/semver/v3 v3.5.0 // indirect
	github.com/Microsoft/go-winio v0.6.3-0.20260930231756-f19d9717deb0 // indirect
	github.com/antlr4-go/antlr/v4 v4.13.1 // indirect
	github.com/aws/aws-sdk-go-v2 v1.52.0 // indirect
	github.com/aws/aws-sdk-go-v2/config v1.34.7 // indirect
	github.com/aws/aws-sdk-go-v2/credentials v1.22.7 // indirect
	github.com/aws/aws-sdk-go-v2/feature/ec2/imds v1.20.22 // indirect
	github.com/aws/aws-sdk-go-v2/internal/configsources v1.5.24 // indirect
	github.com/aws/aws-sdk-go-v2/internal/endpoints/v2 v2.8.24 // indirect
	github.com/aws/aws-sdk-go-v2/internal/v4a v1.5.24 // indirect
	github.com/aws/aws-sdk-go-v2/service/ec2 v1.358.3 // indirect
	github.com/aws/aws-sdk-go-v2/service/internal/accept-encoding v1.13.35 // indirect
	github.com/aws/aws-sdk-go-v2/service/internal/presigned-url v1.14.24 // indirect
	github.com/aws/aws-sdk-go-v2/service/signin v1.16.7 // indirect
	github.com/aws/aws-sdk-go-v2/service/sso v1.41.7 // indirect
	github.com/aws/aws-sdk-go-v2/service/ssooidc v1.46.7 // indirect
	github.com/aws/aws-sdk-go-v2/service/sts v1.57.7 // indirect
	github.com/aws/smithy-go v1.34.0 // indirect
	github.com/awslabs/operatorpkg v0.0.0-20261002163259-5e8ed3699dea // indirect
	github.com/beorn7/perks v1.0.1 // indirect
	github.com/blang/semver/v4 v4.0.0 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/coreos/go-json v0.0.0-20230131223807-18775e0fb4fb // indirect
	github.com/coreos/go-semver v0.3.1 // indirect
	github.com/coreos/go-systemd/v22 v22.7.0 // indirect
	github.com/coreos/ignition/v2 v2.27.0 // indirect
	github.com/coreos/vcontext v0.0.0-20230201181013-d72178a18687 // indirect
	github.com/cyphar/filepath-securejoin v0.7.0 // indirect
	github.com/davecgh/go-spew v1.1.2-0.20180830191138-d8f796af33cc // indirect
	github.com/distribution/reference v0.6.0 // indirect
	github.com/docker/cli v29.9.0+incompatible // indirect
	github.com/docker/docker-credential-helpers v0.9.10 // indirect
	github.com/emicklei/go-restful/v3 v3.13.0 // indirect
	github.com/evanphx/json-patch/v5 v5.9.11 // indirect
	github.com/fsnotify/fsnotify v1.10.1 // indirect
	github.com/fxamacker/cbor/v2 v2.9.2 // indirect
	github.com/go-logr/stdr v1.2.2 // indirect
	github.com/go-logr/zapr v1.3.0 // indirect
	github.com/go-openapi/jsonpointer v1.0.0 // indirect
	github.com/go-openapi/jsonreference v1.0.0 // indirect
	github.com/go-openapi/swag v0.27.1 // indirect
	github.com/go-openapi/swag/cmdutils v0.27.1 // indirect
	github.com/go-openapi/swag/conv v0.27.1 // indirect
	github.com/go-openapi/swag/fileutils v0.27.1 // indirect
	github.com/go-openapi/swag/jsonutils v0.27.1 // indirect
	github.com/go-openapi/swag/loading v0.27.1 // indirect
	github.com/go-openapi/swag/mangling v0.27.1 // indirect
	github.com/go-openapi/swag/netutils v0.27.1 // indirect
	github.com/go-openapi/swag/pools v0.27.1 // indirect
	github.com/go-openapi/swag/stringutils v0.27.1 // indirect
	github.com/go-openapi/swag/typeutils v0.27.1 // indirect
	github.com/go-openapi/swag/yamlutils v0.27.1 // indirect
	github.com/go-task/slim-sprig/v3 v3.0.0 // indirect
	github.com/godbus/dbus/v5 v5.2.2 // indirect
	github.com/gogo/protobuf v1.3.2 // indirect
	github.com/google/cadvisor/lib v0.60.5 // indirect
	github.com/google/cel-go v0.31.0 // indirect
	github.com/google/gnostic-models v0.7.1 // indirect
	github.com/google/go-containerregistry v0.22.1 // indirect
	github.com/google/pprof v0.0.0-20261213200306-ca7c90aa472b // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/gorilla/websocket v1.5.4-0.20250319132907-e064f32e3674 // indirect
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/json-iterator/go v1.1.12 // indirect
	github.com/k8stopologyawareschedwg/numaplacement v0.1.0 // indirect
	github.com/k8stopologyawareschedwg/podfingerprint v0.3.0 // indirect
	github.com/klauspost/compress v1.20.3 // indirect
	github.com/mitchellh/hashstructure/v2 v2.0.2 // indirect
	github.com/moby/spdystream v0.5.1 // indirect
	github.com/moby/sys/mountinfo v0.7.2 // indirect
	github.com/moby/sys/userns v0.1.0 // indirect
	github.com/modern-go/concurrent v0.0.0-20180306012644-bacd9c7ef1dd // indirect
	github.com/modern-go/reflect2 v1.0.3-0.20250322232337-35a7c28c31ee // indirect
	github.com/munnerz/goautoneg v0.0.0-20191010083416-a7dc8b61c822 // indirect
	github.com/opencontainers/cgroups v0.0.7 // indirect
	github.com/opencontainers/go-digest v1.0.0 // indirect
	github.com/opencontainers/image-spec v1.1.1 // indirect
	github.com/opencontainers/selinux v1.15.1 // indirect
	github.com/openshift/library-go v0.0.0-20260213153706-03f1709971c5 // indirect
	github.com/openshift/machine-config-operator v0.0.1-0.20230920141646-a9242bd852d3 // indirect
	github.com/patrickmn/go-cache v2.1.0+incompatible // indirect
	github.com/pmezard/go-difflib v1.0.1-0.20181226105442-5d4384ee4fb2 // indirect
	github.com/prometheus/client_golang v1.25.0 // indirect
	github.com/prometheus/client_model v0.6.3 // indirect
	github.com/prometheus/common v0.72.0 // indirect
	github.com/prometheus/procfs v0.23.0 // indirect
	github.com/robfig/cron/v3 v3.0.1 // indirect
	github.com/samber/lo v1.53.0 // indirect
	github.com/sirupsen/logrus v1.10.2 // indirect
	github.com/spf13/cobra v1.10.2 // indirect
	github.com/spf13/pflag v1.1.0 // indirect
	github.com/vincent-petithory/dataurl v1.0.0 // indirect
	github.com/x448/float16 v0.8.4 // indirect
	go.opentelemetry.io/auto/sdk v1.2.1 // indirect
	go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc v0.68.0 // indirect
	go.opentelemetry.io/otel v1.47.0 // indirect
	go.opentelemetry.io/otel/log v1.47.0 // indirect
	go.opentelemetry.io/otel/metric v1.47.0 // indirect
	go.opentelemetry.io/otel/trace v1.47.0 // indirect
	go.uber.org/multierr v1.11.0 // indirect
	go.uber.org/zap v1.28.0 // indirect
	go.yaml.in/yaml/v2 v2.4.4 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/exp v0.0.0-20260410095643-746e56fc9e2f // indirect
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/net v0.65.0 // indirect
	golang.org/x/oauth2 v0.37.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/term v0.49.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	golang.org/x/time v0.16.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
	gomodules.xyz/jsonpatch/v2 v2.5.0 // indirect
	google.golang.org/genproto/googleapis/api v0.0.0-20260921155816-b14227669459 // indirect
	google.golang.org/genproto/googleapis/rpc v0.0.0-20260921155816-b14227669459 // indirect
	google.golang.org/grpc v1.86.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
	gopkg.in/evanphx/json-patch.v4 v4.13.0 // indirect
	gopkg.in/inf.v0 v0.9.1 // indirect
	k8s.io/apiextensions-apiserver v0.37.3 // indirect
	k8s.io/apiserver v0.37.3 // indirect
	k8s.io/cloud-provider v0.37.3 // indirect
	k8s.io/component-base v0.37.3 // indirect
	k8s.io/component-helpers v0.37.3 // indirect
	k8s.io/controller-manager v0.37.3 // indirect
	k8s.io/cri-api v0.37.3 // indirect
	k8s.io/cri-client v0.37.3 // indirect
	k8s.io/csi-translation-lib v0.37.3 // indirect
	k8s.io/dynamic-resource-allocation v0.37.3 // indirect
	k8s.io/kube-openapi v0.0.0-20260721132016-d427ff9ee9ad // indirect
	k8s.io/kube-scheduler v0.37.3 // indirect
	k8s.io/kubelet v0.37.3 // indirect
	k8s.io/kubernetes v1.37.3 // indirect
	k8s.io/mount-utils v0.37.3 // indirect
	k8s.io/streaming v0.37.3 // indirect
	sigs.k8s.io/json v0.0.0-20260909141634-11ed52e25bc5 // indirect
	sigs.k8s.io/randfill v1.0.0 // indirect
	sigs.k8s.io/structured-merge-diff/v6 v6.4.2 // indirect
)

replace (
	github.com/nodeworks-operators/nodeworks/operators/karpenter => ../operators/karpenter
	github.com/nodeworks-operators/nodeworks/operators/kube-scheduler => ../operators/kube-scheduler
	github.com/nodeworks-operators/nodeworks/operators/machineset => ../operators/machineset
	github.com/nodeworks-operators/nodeworks/operators/numaresources => ../operators/numaresources
	github.com/nodeworks-operators/nodeworks/shared => ../shared
)

// k8s.io/kubernetes names its staging modules at v0.0.0.
replace (
	k8s.io/api => k8s.io/api v0.37.3
	k8s.io/apiextensions-apiserver => k8s.io/apiextensions-apiserver v0.37.3
	k8s.io/apimachinery => k8s.io/apimachinery v0.37.3
	k8s.io/apiserver => k8s.io/apiserver v0.37.3
	k8s.io/cli-runtime => k8s.io/cli-runtime v0.37.3
	k8s.io/client-go => k8s.io/client-go v0.37.3
	k8s.io/cloud-provider => k8s.io/cloud-provider v0.37.3
	k8s.io/cluster-bootstrap => k8s.io/cluster-bootstrap v0.37.3
	k8s.io/code-generator => k8s.io/code-generator v0.37.3
	k8s.io/component-base => k8s.io/component-base v0.37.3
	k8s.io/component-helpers => k8s.io/component-helpers v0.37.3
	k8s.io/controller-manager => k8s.io/controller-manager v0.37.3
	k8s.io/cri-api => k8s.io/cri-api v0.37.3
	k8s.io/cri-client => k8s.io/cri-client v0.37.3
	k8s.io/cri-streaming => k8s.io/cri-streaming v0.37.3
	k8s.io/csi-translation-lib => k8s.io/csi-translation-lib v0.37.3
	k8s.io/dynamic-resource-allocation => k8s.io/dynamic-resource-allocation v0.37.3
	k8s.io/endpointslice => k8s.io/endpointslice v0.37.3
	k8s.io/externaljwt => k8s.io/externaljwt v0.37.3
	k8s.io/kms => k8s.io/kms v0.37.3
	k8s.io/kube-aggregator => k8s.io/kube-aggregator v0.37.3
	k8s.io/kube-controller-manager => k8s.io/kube-controller-manager v0.37.3
	k8s.io/kube-proxy => k8s.io/kube-proxy v0.37.3
	k8s.io/kube-scheduler => k8s.io/kube-scheduler v0.37.3
	k8s.io/kubectl => k8s.io/kubectl v0.37.3
	k8s.io/kubelet => k8s.io/kubelet v0.37.3
	k8s.io/metrics => k8s.io/metrics v0.37.3
	k8s.io/mount-utils => k8s.io/mount-utils v0.37.3
	k8s.io/pod-security-admission => k8s.io/pod-security-admission v0.37.3
	k8s.io/sample-apiserver => k8s.io/sample-apiserver v0.37.3
	k8s.io/sample-cli-plugin => k8s.io/sample-cli-plugin v0.37.3
	k8s.io/sample-controller => k8s.io/sample-controller v0.37.3
	k8s.io/streaming => k8s.io/streaming v0.37.3
)
