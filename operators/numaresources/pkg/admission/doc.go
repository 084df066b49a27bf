// Package admission predicts whether a kubelet will admit a pod, and to which NUMA zones. It follows
// the kubelet's topology, CPU, memory and device managers, for every policy and scope. It is pure:
// values go in, and none changes once it is built.
//
// A Machine is a node's hardware and settings. A Node is a Machine with what its pods hold, and with
// the pods that are on their way to it. Node.Predict judges one more Pod.
//
// Not all of a kubelet's state can be seen, and less free room is not always the safe guess: a zone
// with a little more room can attract an init container, and so doom the container after it.
// The model therefore keeps a Range for what it does not know, follows every choice that the kubelet
// could make within it, and says Admitted only if they all end well.
package admission
