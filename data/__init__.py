"""Files that ship with absa-lab; installed as `absa_lab_data`."""
