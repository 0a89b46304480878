whole_flags: true
does: read
flags: -L --list-gpus -q --query -i= --id= --query-gpu= --query-compute-apps= --format=
examples:
  read: [nvidia-smi, nvidia-smi --query-gpu=memory.used --format=csv]
  read unknown: [nvidia-smi -pl 100]
