<project name="sums" default="test">
  <path id="libraries">
    <pathelement path="classes:/usr/share/java/junit4.jar:/usr/share/java/hamcrest.jar"/>
  </path>
  <target name="test">
    <mkdir dir="classes"/>
    <javac srcdir="src/main/java:src/test/java" destdir="classes" classpathref="libraries" fork="true" includeantruntime="false"/>
    <junit fork="true" haltonfailure="true" printsummary="true">
      <classpath refid="libraries"/>
      <sysproperty key="forked" value="yes"/>
      <test name="SumsTest"/>
    </junit>
  </target>
</project>
