module github.com/nodeworks-operators/nodeworks/operators/kube-scheduler

go 1.26.6

require github.com/nodeworks-operators/nodeworks/shared v0.0.0

replace github.com/nodeworks-operators/nodeworks/shared => ../../shared
