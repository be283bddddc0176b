
<?xml version="1.0"?>
<!-- ours -->
<topology version="3.0">
  <object type="PU" allowed_cpuset="0x1" osdev_type="48"/>
</topology>
