# Takes cohort.csv to a valid GDC submission:
#   ssm-local harmonize examples/cohort.csv --mapping examples/mapping.yaml --gdc submission --project DEMO
format: 2
standard: GDC
version: 3.0.3 with changes to 4.0.3
case_key: Patient ID
index_date: {column: Date of diagnosis, event: Diagnosis}
site: Bronchus and lung

constants:
- {target: diagnosis.diagnosis_is_primary_disease, value: true}
- {target: diagnosis.site_of_resection_or_biopsy, value: Not Reported}
- {target: molecular_test.gene_symbol, value: EGFR, group: EGFR}
- {target: molecular_test.molecular_analysis_method, value: Not Reported, group: EGFR}
- {target: treatment.treatment_type, value: Chemotherapy, group: chemo}
- {target: treatment.treatment_intent_type, value: Adjuvant, group: chemo}

links:
- column: Sex
  target: demographic.sex_at_birth
  cells: {F: female, M: male}
- column: Race
  target: demographic.race
  cells: {Asian: asian, Black: black or african american, White: white, Unknown: Unknown}
- column: Ethnicity
  target: demographic.ethnicity
  cells: {Hispanic: hispanic or latino, Not Hispanic: not hispanic or latino}
- column: Alive
  target: demographic.vital_status
  cells: {1: Alive, 0: Dead}
- {column: Age at Dx (years), target: diagnosis.age_at_diagnosis, unit: years}
- {column: Date of diagnosis, target: diagnosis.year_of_diagnosis, unit: date}
- {column: Date last seen, target: follow_up.days_to_follow_up, unit: date}
- {column: Date of death, target: demographic.days_to_death, unit: date}
- column: Tumour site
  target: diagnosis.tissue_or_organ_of_origin
  cells:
    Left lower lobe of lung: Lower lobe, lung
    Left upper lobe of lung: Upper lobe, lung
    Right upper lobe of lung: Upper lobe, lung
- column: Tumour site
  target: diagnosis.laterality
  cells: {Left lower lobe of lung: Left, Left upper lobe of lung: Left, Right upper lobe of lung: Right}
- column: Histology
  target: diagnosis.primary_diagnosis
  cells:
    Adenocarcinoma: Adenocarcinoma, NOS
    Squamous cell carcinoma: Squamous cell carcinoma, NOS
- column: Histology
  target: diagnosis.morphology
  cells: {Adenocarcinoma: 8140/3, Squamous cell carcinoma: 8070/3}
- column: Histology
  target: case.disease_type
  cells: {Adenocarcinoma: Adenomas and Adenocarcinomas, Squamous cell carcinoma: Squamous Cell Neoplasms}
- column: Grade
  target: diagnosis.tumor_grade
  cells: {Well differentiated: G1, Moderately differentiated: G2, Poorly differentiated: G3}
- column: pT
  target: diagnosis.ajcc_pathologic_t
  cells: {pT1b: T1b, pT2a: T2a, pT3: T3}
- column: pN
  target: diagnosis.ajcc_pathologic_n
  cells: {pN0: N0, pN1: N1}
- column: Path stage
  target: diagnosis.ajcc_pathologic_stage
  cells: {IA: Stage IA, IB: Stage IB, IIB: Stage IIB, IIIA: Stage IIIA}
- {column: Tumour size (mm), target: pathology_detail.tumor_largest_dimension_diameter, unit: mm}
- {column: Nodes examined, target: pathology_detail.lymph_nodes_tested}
- {column: Nodes +ve, target: pathology_detail.lymph_nodes_positive}
- column: Smoker
  target: exposure.tobacco_smoking_status
  cells:
    Current: Current Smoker
    Former: Current Reformed Smoker, Duration Not Specified
    Never: Lifelong Non-Smoker
- {column: Weight (lb), target: other_clinical_attribute.weight, unit: lb}
- column: EGFR mutation
  target: molecular_test.test_result
  group: EGFR
  cells: {Mutant: Positive, Wild type: Negative, Not tested: ''}
- column: Adjuvant chemo
  target: treatment.treatment_or_therapy
  group: chemo
  cells: {Yes: yes, No: no}

no_match: [Immune cluster, Scanner batch]
