retention:
  max_jobs: 5
  max_protected: 3
