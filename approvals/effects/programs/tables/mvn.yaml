also: gradle mvnw gradlew sbt bazel tox nox
project: true
help: false
shape: operands
flags: -q -B --info --offline --quiet --stacktrace --tests=
operands: text...
examples:
  unknown: [mvn -q test]
