from django.db import models


class Order(models.Model):
    buyer = models.TextField()
    total = models.DecimalField(max_digits=12, decimal_places=2)
    status = models.TextField(default="placed")
