# Takes cohort.csv to a cBioPortal study:
#   ssm-local harmonize examples/cohort.csv --mapping examples/cbioportal.yaml --export study --project demo_lung
format: 2
standard: cbioportal
case_key: Patient ID
derived:
  Survival: days([Date of diagnosis], first([Date of death], [Date last seen]))
constants:
- {target: type_of_cancer, value: nsclc}
- {target: CANCER_TYPE, value: Non-Small Cell Lung Cancer}
carry: [Immune cluster]

links:
- {column: Sex, target: SEX, cells: {F: Female, M: Male}}
- {column: Race, target: RACE}
- {column: Ethnicity, target: ETHNICITY}
- {column: Age at Dx (years), target: AGE, unit: years}
- {column: Date of diagnosis, target: YEAR_OF_DIAGNOSIS, unit: date}
- {column: Tumour site, target: TUMOR_SITE}
- {column: Histology, target: HISTOLOGICAL_DIAGNOSIS}
- {column: Grade, target: GRADE}
- {column: pT, target: PATH_T_STAGE}
- {column: pN, target: PATH_N_STAGE}
- {column: Path stage, target: PATH_STAGE}
- {column: Tumour size (mm), target: TUMOR_SIZE, unit: mm}
- {column: Nodes examined, target: LYMPH_NODES_EXAMINED}
- {column: Nodes +ve, target: LYMPH_NODES_POSITIVE}
- column: Smoker
  target: SMOKING_STATUS
  cells: {Current: Current smoker, Former: Former smoker, Never: Never smoker}
- {column: Weight (lb), target: WEIGHT, unit: lb}
- {column: Adjuvant chemo, target: CHEMOTHERAPY}
- {column: Alive, target: OS_STATUS, cells: {1: '0:LIVING', 0: '1:DECEASED'}}
- {column: Survival, target: OS_MONTHS, unit: days}

no_match: [EGFR mutation, Scanner batch]
