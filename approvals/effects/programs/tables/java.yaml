version: -version
whole_flags: true
project: true
options:
  -jar -cp= -classpath=: {}
operands: script
examples:
  read: ["java -version"]
  unknown: ["java -jar app.jar"]
