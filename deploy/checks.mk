test-deploy:
