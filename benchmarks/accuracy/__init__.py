"""The figures of the accuracy page: python -m benchmarks.accuracy DATA MODEL"""
