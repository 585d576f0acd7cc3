<?xml version="1.0" encoding="utf-8"?>
<testsuites errors="0" failures="0" tests="4">
  <testsuite name="local" errors="0" failures="0" skipped="0" tests="2">
    <testcase classname="test_total" name="test_total" />
    <testcase classname="test_vat" name="test_vat" />
  </testsuite>
  <testsuite name="second" errors="0" failures="0" skipped="0" tests="2">
    <testcase classname="test_total" name="test_total" />
    <testcase classname="test_vat" name="test_vat" />
  </testsuite>
</testsuites>
