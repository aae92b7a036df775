<?xml version="1.0" encoding="UTF-8"?>
<!-- Warnings only, to standard error, without exception messages: those can quote a request. -->
<Configuration status="error" shutdownHook="disable">
  <Appenders>
    <Console name="console" target="SYSTEM_ERR">
      <PatternLayout alwaysWriteExceptions="false" pattern="torchserve %p %m %ex{short.className}%n"/>
    </Console>
  </Appenders>
  <Loggers>
    <Logger name="org.pytorch.serve.http" level="off"/>
    <Logger name="io.netty" level="off"/>
    <Root level="warn"><AppenderRef ref="console"/></Root>
  </Loggers>
</Configuration>
