package bundle

import (
	"errors"
	"fmt"
	"slices"

	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodeworks-operators/nodeworks/tools/release/internal/sources"
)

// addPermissions moves the roles of the Deployments' accounts into the ClusterServiceVersion, from which OLM makes its own.
func (b *Bundle) addPermissions() error {
	strategy := &b.csv.Spec.InstallStrategy.StrategySpec
	var errs [2]error
	strategy.Permissions, errs[0] = b.permissions("Role")
	strategy.ClusterPermissions, errs[1] = b.permissions("ClusterRole")
	return errors.Join(errs[:]...)
}

// permissions reads roles of either kind as namespaced ones, which have the same fields.
func (b *Bundle) permissions(roleKind string) ([]olm.StrategyDeploymentPermissions, error) {
	roles, rolesErr := sources.OfKind[rbacv1.Role](b.operator, roleKind)
	bindings, bindingsErr := sources.OfKind[rbacv1.RoleBinding](b.operator, roleKind+"Binding")
	if err := errors.Join(rolesErr, bindingsErr); err != nil {
		return nil, err
	}
	var granted []olm.StrategyDeploymentPermissions
	for _, binding := range bindings {
		for _, subject := range binding.Subjects {
			if !b.isFolded(subject.Kind, subject.Name) {
				continue
			}
			i := slices.IndexFunc(roles, func(role rbacv1.Role) bool { return role.Name == binding.RoleRef.Name })
			if i < 0 || binding.RoleRef.Kind != roleKind {
				return nil, fmt.Errorf("%s %s must refer to a %s in %s, since OLM takes only rules", binding.Kind, binding.Name, roleKind, b.operator.Dir)
			}
			granted = append(granted, olm.StrategyDeploymentPermissions{ServiceAccountName: subject.Name, Rules: roles[i].Rules})
			b.fold(roleKind, roles[i].Name)
			b.fold(binding.Kind, binding.Name)
		}
	}
	return granted, nil
}
