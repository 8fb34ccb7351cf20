# An autoscaling Ray cluster on AWS for hmmsweep. docs/cluster.md goes from `ray up cluster.yaml` to results.
# Run Ray's commands from the root of the checkout, whose code is copied to the nodes.
cluster_name: hmmsweep
max_workers: 20
upscaling_speed: 4
idle_timeout_minutes: 3
auth_mode: token

provider:
  type: aws
  region: us-east-2
  cache_stopped_nodes: false

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    # On demand, since it holds the driver. It runs no actors, so that the driver is never kept waiting.
    # The role that Ray gives it may use S3, so `--out s3://…` needs no keys, and the results outlive the cluster.
    resources: {CPU: 0}
    node_config:
      InstanceType: m7a.xlarge
      # Fill in these two. Ray's default image is too old for our wheels, and a security group that Ray makes itself
      # opens SSH to the world.
      ImageId: &image ami-UBUNTU-24-04
      SecurityGroupIds: [&group sg-YOUR-GROUP]
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true}
  worker:
    min_workers: 0
    max_workers: 20
    resources: {CPU: 16}
    node_config:
      InstanceType: c7a.4xlarge # 16 whole cores with AVX-512
      ImageId: *image
      SecurityGroupIds: [*group]
      InstanceMarketOptions: {MarketType: spot} # a new account must first raise its quota of spot CPUs

file_mounts:
  ~/hmmsweep: .
rsync_exclude: [.git, .venv, results, __pycache__]

# Every node needs the same Python, down to the patch level.
setup_commands:
  - test -x ~/uv/bin/uv || (sudo apt-get update && sudo apt-get install -y python3-venv && python3 -m venv ~/uv && ~/uv/bin/pip install uv)
  - test -d ~/venv || ~/uv/bin/uv venv --python 3.14.8 ~/venv
  - echo 'export PATH=~/venv/bin:$PATH RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0' > ~/.hmmsweep
  # At the top, because a stock .bashrc returns early in a shell that is not interactive.
  - grep -q .hmmsweep ~/.bashrc || sed -i '1i source ~/.hmmsweep' ~/.bashrc

# The head chooses the versions, once. Workers get its ~/hmmsweep, and with it the list of them.
head_setup_commands:
  - ~/uv/bin/uv pip install --python ~/venv/bin/python "ray[default]==2.61.0" boto3 ~/hmmsweep
  - ~/uv/bin/uv pip freeze --python ~/venv/bin/python | grep -v '^hmmsweep' > ~/hmmsweep/versions.txt
  - echo 'export RAY_ADDRESS=auto' >> ~/.hmmsweep

worker_setup_commands:
  - ~/uv/bin/uv pip install --python ~/venv/bin/python -r ~/hmmsweep/versions.txt ~/hmmsweep

head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; env -u RAY_ADDRESS ray start --head --port=6379 --dashboard-host=127.0.0.1
    --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml

worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
