package byname

import "sigs.k8s.io/controller-runtime/pkg/client"

// Named returns a reader of the objects with one of the cache's names, which can list them across namespaces.
func (c *Cache) Named(name string) client.Reader {
	return c.byName[name]
}
