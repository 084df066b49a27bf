name: Suite on kind
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  manifests:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: make e2e
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-manifests
          path: dist/e2e-logs

  olm:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      REGISTRY: localhost:5001/nodeworks
      OLM_RELEASE: https://github.com/operator-framework/operator-lifecycle-manager/releases/download/v0.46.0
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - name: Start kind with a local registry
        run: |
          make bin/kind
          bin/kind/kind create cluster --config e2e/kind.yaml --kubeconfig kind.kubeconfig --wait 5m
          docker run --detach --name registry --network kind --publish 127.0.0.1:5001:5000 registry:2
          for node in $(bin/kind/kind get nodes); do
            docker exec "$node" mkdir -p /etc/containerd/certs.d/localhost:5001
            echo '[host."http://registry:5000"]' | docker exec --interactive "$node" tee /etc/containerd/certs.d/localhost:5001/hosts.toml
          done
      - name: Install OLM
        env:
          KUBECONFIG: kind.kubeconfig
        run: |
          kubectl apply --server-side --filename "$OLM_RELEASE/crds.yaml"
          kubectl wait --for=condition=Established --filename "$OLM_RELEASE/crds.yaml"
          kubectl apply --server-side --filename "$OLM_RELEASE/olm.yaml"
          kubectl --namespace olm delete catalogsource operatorhubio-catalog
          kubectl --namespace olm rollout status deployment --timeout 5m
      - run: make e2e-images E2E_ACTION=push
      - run: make e2e ON=kind.kubeconfig
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-olm
          path: dist/e2e-logs
