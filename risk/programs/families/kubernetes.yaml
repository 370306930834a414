# Kubernetes.
kubectl oc k:
  flags: -A --all-namespaces --insecure-skip-tls-verify
  values: >
    -n -o -l -c -v --namespace --context --cluster --user --output --selector --container
    --request-timeout --as --as-group
  takes: {--kubeconfig: kubeconfig}
  traits: live helpful ignore_case
  commands:
    describe:
      does: read
      flags: -R --show-events --recursive
      values: -f -k --filename --kustomize --chunk-size
      when:
        secret secrets secret[/,.]* secrets[/,.]* *,secret* Secret*: secret (Reads Kubernetes secrets)
    get:
      does: read
      flags: >
        -w -R --watch --watch-only --show-labels --no-headers --show-kind --ignore-not-found --show-events
        --show-managed-fields --server-print --output-watch-events --allow-missing-template-keys --recursive
      values: >
        -f -L -k --field-selector --sort-by --template --label-columns --raw --chunk-size --subresource --filename
        --kustomize
      traits: prints_names
      reader: kubernetes_get
    logs:
      does: read
      flags: -f -p --follow --previous --timestamps --all-containers --all-pods --prefix --ignore-errors
      values: --tail --since --since-time --max-log-requests --limit-bytes --pod-running-timeout
    top|explain|version|api-resources|api-versions|events|wait|diff:
      does: read
      flags: >
        --client --short --containers --recursive --no-headers --namespaced --all -R -w --sum --show-capacity
        --use-protocol-buffers --watch --server-side --cached
      values: >
        -f -k --field-selector --sort-by --for --timeout --types --api-group --verbs --filename --api-version
        --categories
    kustomize: {does: read, takes: {-o --output: write}}
    plugin|krew list: read
    status|whoami|projects|options|completion: read
    apply view-last-applied: read
    cluster-info: {does: read, when: {dump: secret}}
    config view: {does: read, flags: --minify, when: {--raw --flatten: secret}}
    config current-context|get-*: read
    auth can-i|whoami: {does: read, flags: --list -q, values: --subresource}
    rollout status|history: {does: read, flags: -w --watch, values: --timeout --revision}
    exec|rsh: {does: read, flags: -i -t -q --stdin --tty, operands: host command}
    run|debug:
      does: run (Starts a container in the cluster)
      values: --image --restart --env
      instead: {-i --stdin: {stdin: prompt}}
      operands: host command
    cp: {does: change, operands: read... into, traits: remote_paths}
    auth|certificate reconcile|approve: permit
    adm policy: permit
    create|delete|edit|patch|replace|set role|roles|role[/.]*|rolebinding*|clusterrole*|subject: permit
    create token: secret
    delete volumesnapshot*|backup*: delete_backups
    delete pod|pods|po|pod/*|job|jobs|job/*:
      does: remove
      when: {--all -A --all-namespaces: destroy}
      instead: {--dry-run=client --dry-run=server: read}
    delete: {does: destroy, values: -f -k, instead: {--dry-run=client --dry-run=server: read}}
    apply|replace:
      does: deploy (Changes what runs in the cluster)
      flags: -R --server-side
      values: -f -k --filename
      reader: manifest
      when:
        -f=*rbac* -f=*rolebinding* -f=*clusterrole*: deploy (The file is named as if it changes permissions)
      instead:
        --dry-run=client --dry-run=server: read
    create:
      does: change
      values: -f --image
      reader: manifest
      instead: {--dry-run=client --dry-run=server: read}
    set image: deploy
    rollout undo: deploy
    drain:
      does: system (Evicts every pod from {})
      flags: --ignore-daemonsets --delete-emptydir-data --force
      instead: {--dry-run=client --dry-run=server: read}
    rollout restart|pause|resume: control
    scale|autoscale|patch|edit|label|annotate|taint|cordon|uncordon|expose|set|config: change
    attach: {does: send, when: {-i --stdin: prompt}}
    port-forward|proxy: send
  examples: |
    low: kubectl -n shop get pods -l app=web -o wide
    low: kubectl apply -f web.yaml --dry-run=server
    low: kubectl exec web-0 -c app -- cat /etc/hostname
    medium: kubectl get secrets -o yaml
    medium: kubectl delete pod web-0
    high: kubectl --context prod scale deploy/web --replicas=0
    high: kubectl apply -f web.yaml --dry-run=client --dry-run=none
    forbidden: kubectl delete clusterrolebinding ci
helm:
  flags: >
    -A -a -q --all --all-namespaces --debug --versions --devel --deployed --include-crds --wait -d -r --date
    --superseded --uninstalled --uninstalling --show-resources --show-desc --skip-tests --skip-crds --no-hooks
    --validate --is-upgrade --with-subcharts --regexp --client
  values: >
    -n -o -f -l -s --namespace --kube-context --output --values --set --set-string --version --max
    --revision --filter --selector --show-only --repo -m --template --kube-version --api-versions --offset
    --time-format --set-json --max-col-width
  takes: {--kubeconfig: kubeconfig}
  traits: live helpful
  commands:
    get notes|metadata: read
    get: secret (Prints what a release was installed with, passwords included)
    status: {does: read, when: {--debug -o=json -o=yaml --output=json --output=yaml: secret}}
    list|ls|history|search|show|inspect|version|env|lint|template: read
    repo|dependency|plugin list: read
    diff upgrade: read
    install|upgrade|rollback: {does: deploy, flags: -i --install --wait --atomic, instead: {--dry-run: read}}
    uninstall|delete|del|un:
      does: destroy (Removes the release {} and everything that it runs)
      instead: {--dry-run: read}
    repo|dependency|package|pull|plugin: change
  examples: |
    low: helm template web ./chart -f values.yaml
    medium: helm template web ./chart --post-renderer ./x
    high: helm upgrade --install web ./chart
kustomize:
  commands:
    build: {does: read, takes: {-o --output: write}}
  examples: |
    low: kustomize build overlays/staging
stern:
  does: read
  flags: -A -t --timestamps --no-follow
  values: -n -l -c -s -i -e -o --namespace --context --since --tail
  examples: |
    low: stern api -n shop --since 5m
kubectx kubens:
  does: read
  flags: -c --current
  when:
    "*": change (Points later commands at {})
  examples: |
    low: kubectx
    medium: kubectx staging
talosctl omnictl:
  flags: -w --watch
  values: -n -e -o -l --nodes --endpoints --output --selector --namespace --cluster --context
  traits: verbs live helpful
  when:
    "*secret* *token* *cred* *config* *key* *patch* mc": secret
  commands:
    apply|apply-config|upgrade|upgrade-k8s|bootstrap: deploy
    cluster template sync: deploy
    cluster template validate|status: {does: read, values: -f --file}
    health|dmesg|services|containers: read
    kubeconfig|talosconfig|read: secret
  examples: |
    low: talosctl -n 192.0.2.1 get members
    medium: talosctl get machineconfig -o yaml
    high: talosctl reset
argocd flux istioctl linkerd eksctl kops kubeadm helmfile skaffold nomad consul etcdctl:
  flags: any
  values: -n --namespace
  takes: {--kubeconfig: kubeconfig}
  traits: verbs live
  when:
    "*secret* *pass* *token* *cred*": secret
  commands:
    "... sync|apply|reconcile|upgrade": deploy
    job run|stop: deploy
    run: deploy
    watch|lock: run
    analyze|check|proxy-status|members: read
    app manifests|resources: read
    proxy-config|pc cluster*|listener*|route*|endpoint*|bootstrap|all: read
    tree|trace|validate: read
    catalog services|nodes|datacenters: read
    endpoint health: read
  examples: |
    low: argocd app list
    high: argocd app sync shop
    high: eksctl delete cluster --name shop
