<?xml version="1.0"?>
<!-- A Franka arm, as its driver describes it, with a camera in the cell or on the wrist.
     The launch files fill in the arguments from the calibration. -->
<robot name="arm_with_camera" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="arm" default="$(find franka_description)/robots/panda_arm.urdf.xacro"/>
  <xacro:arg name="hand" default="true"/>

  <!-- The camera's body frame (x forward, y left, z up), and its pose in a link of the arm. The
       optical frames are left to the camera's driver: a frame can have only one parent. -->
  <xacro:arg name="with_camera" default="false"/>
  <xacro:arg name="camera_link" default="camera_link"/>
  <xacro:arg name="camera_parent" default="panda_link0"/>
  <xacro:arg name="camera_xyz" default="0 0 0"/>
  <xacro:arg name="camera_rpy" default="0 0 0"/>

  <xacro:include filename="$(arg arm)"/>

  <xacro:if value="$(arg with_camera)">
    <!-- Only a picture, the size of a D435. The planner's shape of it is `cell.attached`. -->
    <link name="$(arg camera_link)">
      <visual>
        <origin xyz="-0.008 -0.0175 0"/>
        <geometry><box size="0.025 0.09 0.025"/></geometry>
        <material name="camera_grey"><color rgba="0.4 0.4 0.45 1"/></material>
      </visual>
    </link>
    <joint name="$(arg camera_link)_mount" type="fixed">
      <parent link="$(arg camera_parent)"/>
      <child link="$(arg camera_link)"/>
      <origin xyz="$(arg camera_xyz)" rpy="$(arg camera_rpy)"/>
    </joint>
  </xacro:if>
</robot>
