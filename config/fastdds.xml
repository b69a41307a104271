<?xml version="1.0" encoding="UTF-8"?>
<!-- Adds a shared-memory transport that holds whole depth images and clouds. Fast DDS's own holds
     half a megabyte, so larger messages are lost or wait for retransmission. A process that
     stalls through a health check, a second by default, may stay deaf for good; but one that is
     killed and started again hears nothing until two checks have passed. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>12582912</segment_size>
      <healthy_check_timeout_ms>5000</healthy_check_timeout_ms>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="mpinets" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
