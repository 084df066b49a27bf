package sim

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	ec2Version = "2016-11-15"
	// maxFilterValues is EC2's limit for one request.
	maxFilterValues = 200
)

type instanceType struct {
	name, architecture string
	cpus, memoryMiB    int
}

// instanceTypes have real names, for which Karpenter has built-in prices. The cheapest comes first.
var instanceTypes = []instanceType{{"m5.large", "x86_64", 2, 8192}, {"m6g.xlarge", "arm64", 4, 16384}, {"m5.xlarge", "x86_64", 4, 16384}}

type launchTemplate struct{ image, userData string }

func (a *AWS) act(action string, form url.Values) (string, *apiError) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch action {
	case "DescribeInstances":
		return a.describeInstances(form)
	case "CreateFleet":
		return a.createFleet(form)
	case "TerminateInstances":
		return a.terminateInstances(form), nil
	case "CreateLaunchTemplate", "DescribeLaunchTemplates", "DeleteLaunchTemplate":
		return a.actOnTemplate(action, form)
	case "CreateTags", "DescribeSpotPriceHistory", "DescribeInstanceStatus", "DescribeCapacityReservations":
		return "", nil
	case "ListInstanceProfiles":
		return element("ListInstanceProfilesResult"), nil
	case "GetInstanceProfile":
		return "", &apiError{http.StatusNotFound, "NoSuchEntity", "there is no such instance profile"}
	}
	return describeRegion(action, form)
}

// describeRegion answers the questions whose answers never change. Any selector finds the subnet and the security group.
func describeRegion(action string, form url.Values) (string, *apiError) {
	var items []string
	switch action {
	case "DescribeSubnets":
		return element("subnetSet", item(text("subnetId", Subnet), text("vpcId", "vpc-0"), text("availabilityZone", Zone),
			text("availabilityZoneId", zoneID), text("availableIpAddressCount", 4000))), nil
	case "DescribeSecurityGroups":
		return element("securityGroupInfo", item(text("groupId", SecurityGroup), text("groupName", "workers"))), nil
	case "DescribeImages":
		ids, _ := filter(form, "image-id")
		for _, id := range slices.Concat(ids, numbered(form, "ImageId.%d")) {
			items = append(items, item(text("imageId", id), text("name", id), text("architecture", architectureOf(id)),
				text("imageState", "available"), text("creationDate", "2026-01-01T00:00:00.000Z")))
		}
		return element("imagesSet", items...), nil
	case "DescribeInstanceTypes":
		for _, kind := range instanceTypes {
			items = append(items, kind.describe())
		}
		return element("instanceTypeSet", items...), nil
	case "DescribeInstanceTypeOfferings":
		for _, kind := range instanceTypes {
			items = append(items, item(text("instanceType", kind.name), text("location", Zone)))
		}
		return element("instanceTypeOfferingSet", items...), nil
	}
	return "", &apiError{http.StatusBadRequest, "InvalidAction", "the stand-in has no action " + action}
}

func (t instanceType) describe() string {
	return item(text("instanceType", t.name), text("hypervisor", "nitro"), element("supportedUsageClasses", item("on-demand")),
		element("processorInfo", element("supportedArchitectures", item(t.architecture))),
		element("vCpuInfo", text("defaultVCpus", t.cpus)), element("memoryInfo", text("sizeInMiB", t.memoryMiB)),
		element("networkInfo", text("maximumNetworkInterfaces", 4), text("ipv4AddressesPerInterface", 15), text("defaultNetworkCardIndex", 0),
			element("networkCards", item(text("networkCardIndex", 0), text("maximumNetworkInterfaces", 4)))))
}

func (a *AWS) actOnTemplate(action string, form url.Values) (string, *apiError) {
	name := cmp.Or(form.Get("LaunchTemplateName"), form.Get("LaunchTemplateName.1"))
	described := text("launchTemplateName", name) + text("launchTemplateId", "lt-0")
	if action == "CreateLaunchTemplate" {
		userData, err := base64.StdEncoding.DecodeString(form.Get("LaunchTemplateData.UserData"))
		if err != nil {
			return "", &apiError{http.StatusBadRequest, "InvalidUserData.Malformed", err.Error()}
		}
		a.templates[name] = launchTemplate{image: form.Get("LaunchTemplateData.ImageId"), userData: string(userData)}
		return element("launchTemplate", described), nil
	}
	if name == "" {
		return "", nil // a search by tags, for leftovers
	}
	if _, exists := a.templates[name]; !exists {
		return "", &apiError{http.StatusBadRequest, "InvalidLaunchTemplateName.NotFoundException", "there is no launch template " + name}
	}
	if action == "DeleteLaunchTemplate" {
		delete(a.templates, name)
	}
	return element("launchTemplates", item(described)), nil
}

// createFleet launches the cheapest of the types asked for.
func (a *AWS) createFleet(form url.Values) (string, *apiError) {
	names := numbered(form, "LaunchTemplateConfigs.%d.LaunchTemplateSpecification.LaunchTemplateName")
	for _, kind := range instanceTypes {
		for i, name := range names {
			if !slices.Contains(numbered(form, "LaunchTemplateConfigs."+strconv.Itoa(i+1)+".Overrides.%d.InstanceType"), kind.name) {
				continue
			}
			template, exists := a.templates[name]
			if !exists {
				return "", &apiError{http.StatusBadRequest, "InvalidLaunchTemplateName.NotFoundException", "there is no launch template " + name}
			}
			return a.launchFleet(form, kind.name, template), nil
		}
	}
	return "", &apiError{http.StatusBadRequest, "InvalidFleetConfiguration", "no instance type that is asked for exists"}
}

func (a *AWS) launchFleet(form url.Values, kind string, template launchTemplate) string {
	tags, values := map[string]string{}, numbered(form, "TagSpecification.1.Tag.%d.Value")
	for i, key := range numbered(form, "TagSpecification.1.Tag.%d.Key") {
		tags[key] = values[i]
	}
	count, _ := strconv.Atoi(form.Get("TargetCapacitySpecification.TotalTargetCapacity"))
	var ids []string
	for range count {
		instance := a.add(Instance{Type: kind, Image: template.image, UserData: template.userData, Tags: tags})
		if ids = append(ids, item(instance.ID)); a.behaviour.Boot != nil {
			go a.behaviour.Boot(instance)
		}
	}
	return text("fleetId", "fleet-0") + element("fleetInstanceSet", item(
		element("instanceIds", ids...), text("instanceType", kind), text("lifecycle", "on-demand"),
		element("launchTemplateAndOverrides", element("overrides",
			text("instanceType", kind), text("imageId", template.image), text("subnetId", Subnet), text("availabilityZone", Zone)))))
}

func (a *AWS) terminateInstances(form url.Values) string {
	var items []string
	for _, id := range numbered(form, "InstanceId.%d") {
		if instance := a.instances[id]; instance != nil {
			instance.Terminated = true
			items = append(items, item(text("instanceId", id), element("currentState", text("name", "terminated"))))
		}
	}
	return element("instancesSet", items...)
}

// describeInstances fails whole on an unknown ID in a list, as EC2 does, and skips one in a filter.
func (a *AWS) describeInstances(form url.Values) (string, *apiError) {
	listed := numbered(form, "InstanceId.%d")
	if i := slices.IndexFunc(listed, func(id string) bool { return a.instances[id] == nil }); i >= 0 {
		return "", &apiError{http.StatusBadRequest, "InvalidInstanceID.NotFound", "there is no instance " + listed[i]}
	}
	ids, byID := filter(form, "instance-id")
	if len(ids) > maxFilterValues {
		return "", &apiError{http.StatusBadRequest, "FilterLimitExceeded", "a request takes at most 200 filter values"}
	}
	if ids = append(ids, listed...); !byID && len(listed) == 0 {
		ids = slices.Sorted(maps.Keys(a.instances))
	}
	states, byState := filter(form, "instance-state-name")
	var items []string
	for _, id := range ids {
		if instance := a.instances[id]; instance != nil && (!byState || slices.Contains(states, instance.state())) {
			items = append(items, item(element("instancesSet", instance.describe())))
		}
	}
	return element("reservationSet", items...), nil
}

func (i Instance) state() string {
	if i.Terminated {
		return "terminated"
	}
	return "running"
}

func (i Instance) describe() string {
	var tags []string
	for key, value := range i.Tags {
		tags = append(tags, item(text("key", key), text("value", value)))
	}
	return item(text("instanceId", i.ID), text("imageId", i.Image), text("instanceType", i.Type), text("subnetId", Subnet),
		text("privateDnsName", i.Name()), text("privateIpAddress", i.Address.String()), text("launchTime", time.Now().UTC().Format(time.RFC3339)),
		element("instanceState", text("name", i.state())), element("placement", text("availabilityZone", Zone), text("availabilityZoneId", zoneID)),
		element("groupSet", item(text("groupId", SecurityGroup))), element("tagSet", tags...))
}

// AMI returns the boot image that a simulated release has for an architecture, x86_64 or arm64.
func AMI(version, architecture string) string {
	return "ami-" + map[string]string{"x86_64": "86", "arm64": "a64"}[architecture] + "0" + strings.ReplaceAll(version, ".", "")
}

func architectureOf(ami string) string {
	if strings.HasPrefix(ami, "ami-a64") {
		return "arm64"
	}
	return "x86_64"
}
