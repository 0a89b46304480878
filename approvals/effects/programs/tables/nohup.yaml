# It may write nohup.out, and outlives the call.
does: change
operands: command
examples:
  read change: ["nohup sleep 5"]
