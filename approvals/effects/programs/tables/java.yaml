version: -version
examples:
  read: ["java -version"]
  unknown: ["java -jar app.jar"]
