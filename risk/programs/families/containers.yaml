# Containers.
docker podman nerdctl:
  flags: any
  values: -H --host --context --log-level
  traits: options_first live helpful
  when:
    --config --runtime --module: run
  commands:
    compose: &compose
      flags: any
      values: -f -p --file --project-name --profile --env-file --project-directory
      traits: options_first live helpful
      commands:
        ps|logs|ls|top|images|port|version|events|stats|volumes: {does: read, traits: prints_names}
        config|convert:
          does: secret (Prints the configuration with the values from .env files filled in)
          takes: {-o --output: write}
          instead:
            -q --quiet --services --volumes --networks --images --profiles: {does: read, when: {--environment: secret}}
        exec: &exec
          does: read
          flags: -i -t -T -d --interactive --tty --no-TTY
          values: -u --user --index
          takes: {-e --env: variable, -w --workdir: cwd}
          operands: host command
        run: &run
          does: run (Starts a container)
          values: >
            -e -p -u -w -v -m -l -h --env --env-file --name --network --net --user --workdir --volume --mount --publish
            --entrypoint --platform --memory --cpus --restart --label --cap-add --pid --add-host --gpus --hostname
          operands: host command
          instead:
            -d --detach: {stdin: text}
            -i --interactive: {stdin: prompt}
          when:
            --privileged --pid=host -v=/:* -v=/etc* -v=*docker.sock* --volume=/:* --volume=*docker.sock*:
              system (Starts a container that can take over its host)
        down|rm:
          does: control (Stops and removes the project's containers)
          when:
            -v --volumes: destroy (Deletes the project's volumes and the data in them)
        build: {does: build (Builds the project's images), when: {--push: deploy, --ssh: run}}
        up|start|stop|restart|kill|pause|unpause|pull|create: control
    ps|images|logs|top|stats|port|diff|history|info|version|events|search: {does: read, traits: prints_names}
    container|service|pod|config inspect: &environment {does: read, values: -f --format, reader: inspect}
    inspect: *environment
    image|volume|network|system|context|stack|node|buildx|manifest|secret|machine|plugin inspect:
      does: read
      values: -f --format
      when:
        -f=*Env* --format=*Env*: secret
    attach: prompt
    exec: *exec
    run|create: *run
    container exec: *exec
    container run|create: *run
    container|image|volume|network|system|context ls|list|ps|logs|df|info|show|history|stats|top|port|events:
      {does: read, traits: prints_names}
    service|stack|node|buildx|secret|config|plugin|pod|machine ls|list|ps|logs|services|du|version|stats|top: read
    container diff: read
    image tree: read
    buildx imagetools inspect: read
    volume rm|remove|prune: destroy (Deletes volumes and the data in them)
    system prune: destroy (Deletes every stopped container, and whatever is unused)
    stack|service deploy|update|rollback|scale|create|rm: deploy
    image|container|network|builder|buildx rm|prune: remove
    rm|rmi: {does: remove, when: {--volumes -v: destroy}}
    push: deploy (Publishes the image {})
    cp: {does: change, operands: read... into, traits: remote_paths}
    start|stop|restart|kill|pause|unpause: control
    build: &build
      does: build (Builds an image, running what its Dockerfile says)
      values: -o --output
      when:
        --push -o=*push* -o=*registry* --output=*push* --output=*registry*: deploy (Builds and publishes an image)
        --secret --ssh --allow --cache-to -o --output *://*: run
    buildx|image build: *build
    buildx: run
    pull|tag|login|load|save|commit: change
  examples: |
    low: docker --context ci compose -f dev.yml logs -f web
    low: docker exec -it web ls /app
    medium: docker run --rm -v "$PWD:/app" node:22 npm test
    high: docker run -v /:/host alpine
    high: docker volume prune -f
docker-compose podman-compose:
  like: *compose
  examples: |
    low: docker-compose ps
    high: docker-compose down -v
crictl:
  traits: verbs
  flags: --all
  values: -o --output
  commands:
    inspect: secret
    ps|pods|images|inspect?|imagefsinfo: {does: read, flags: -a -q -v, values: --name --pod --label}
    logs: {does: read, flags: -f -p, values: --tail}
  examples: |
    low: crictl ps -a
    medium: crictl inspect 3f2a
skopeo crane minikube kind k3d colima vagrant multipass virsh lxc:
  traits: verbs
  commands:
    ps|images|ip|dominfo|domstate|nodeinfo|*-list|list-tags|manifest|digest|global-status:
      {does: read, flags: -a -q -f -v, values: --tail --name --pod --label}
    undefine: destroy
    kubectl|nerdctl: run
  flags: --all
  values: -n -o -p --namespace --output --profile
  examples: |
    low: kind get clusters
    high: minikube delete
ctr:
  values: -n --namespace
  traits: verbs
  examples: |
    low: ctr -n k8s.io containers list
    high: ctr images rm app
