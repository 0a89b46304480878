also: gcc g++ cc clang cmake javac dotnet swift zig protoc ninja ffmpeg gem
# Known only so that asking for its version does not need a card.
operands: text...
examples:
  read: ["rustc --version"]
  unknown: ["gcc main.c"]
