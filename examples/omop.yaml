# Takes cohort.csv to OMOP, once its field list is added under the name `omop`. Every concept's id is 0.
#   ssm-local harmonize examples/cohort.csv --mapping examples/omop.yaml --export cdm
format: 2
standard: omop
case_key: Patient ID
keep_sensitive: [Date of diagnosis, Date of death]  # OMOP takes calendar dates.
derived:  # The table has no year of birth. This estimate may be a year out.
  Year of birth: '{Date of diagnosis} - [Age at Dx (years)]'
constants:
- {target: measurement.measurement_source_value, value: Tumour size, group: size}
- {target: measurement.unit_source_value, value: mm, group: size}
- {target: measurement.measurement_source_value, value: Weight, group: weight}
- {target: measurement.unit_source_value, value: lb, group: weight}

links:
- {column: Sex, target: person.gender_source_value}
- {column: Race, target: person.race_source_value}
- {column: Ethnicity, target: person.ethnicity_source_value}
- {column: Date of diagnosis, target: person.year_of_birth, unit: date}  # It gives the formula its year.
- {column: Year of birth, target: person.year_of_birth}
- {column: Histology, target: condition_occurrence.condition_source_value}
- {column: Date of diagnosis, target: condition_occurrence.condition_start_date, unit: date}
- {column: Date of diagnosis, target: measurement.measurement_date, unit: date}
- {column: Tumour size (mm), target: measurement.value_as_number, group: size}
- {column: Weight (lb), target: measurement.value_as_number, group: weight}
- {column: Date of death, target: death.death_date, unit: date}

no_match: [
  Tumour site, Grade, pT, pN, Path stage, Nodes examined, Nodes +ve, Smoker, EGFR mutation, Adjuvant chemo, Alive,
  Date last seen, Immune cluster, Scanner batch,
]
