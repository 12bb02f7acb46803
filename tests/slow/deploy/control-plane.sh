# shellcheck shell=bash
# A real Kubernetes control plane on loopback. It has no node, so pods are admitted and never run.
# shellcheck source=tests/slow/deploy/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

start_control_plane() {
  certificate api IP:127.0.0.1
  need_conda target/slow/kubernetes kubernetes-server kubernetes-client etcd
  # Below the ports that the kernel hands out. Only this run's API server has the certificate that kubectl trusts.
  local port=$((20000 + RANDOM % 10000)) token
  token=$(openssl rand -hex 16)
  echo "$token,admin,1,system:masters" >"$scratch/tokens"

  # etcd takes a socket's name in the form HOST:PORT.
  (cd "$scratch" && exec etcd --unsafe-no-fsync --listen-peer-urls unix://peers:0 \
    --listen-client-urls unix://etcd:0 --advertise-client-urls unix://etcd:0) &>"$scratch/etcd.log" &
  kube-apiserver --etcd-servers "unix://$scratch/etcd:0" --secure-port "$port" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
    --tls-cert-file "$scratch/api.crt" --tls-private-key-file "$scratch/api.key" --token-auth-file "$scratch/tokens" \
    --service-account-key-file "$scratch/api.key" --service-account-signing-key-file "$scratch/api.key" \
    --service-account-issuer throng --service-cluster-ip-range 10.96.0.0/24 --authorization-mode RBAC \
    &>"$scratch/apiserver.log" &
  {
    kubectl config set-cluster check --server "https://127.0.0.1:$port" --certificate-authority "$scratch/api.crt"
    kubectl config set-credentials admin --token "$token"
    kubectl config set-context check --cluster check --user admin --namespace crowd
    kubectl config use-context check
  } >/dev/null
  eventually "the API server" kubectl get --raw /readyz
  kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
    --controllers deployment,replicaset,statefulset,serviceaccount,garbagecollector,pvc-protection \
    &>"$scratch/controllers.log" &
}
