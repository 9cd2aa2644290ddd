# conda env create -f environment.yml && conda activate reasoning-cookbook
name: reasoning-cookbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - pip
  # The libraries come from pyproject.toml through pip: conda-forge's anthropic is a major version behind.
  - pip:
      - --editable .[lab,local,test]
