<?xml version="1.0" encoding="utf-8"?>
<testsuites errors="0" failures="0" skipped="0" tests="2">
  <testsuite name="pytest" errors="0" failures="0" skipped="0" tests="2">
    <testcase classname="test_shop" name="test_day" />
    <testcase classname="test_shop" name="test_total" />
  </testsuite>
</testsuites>
