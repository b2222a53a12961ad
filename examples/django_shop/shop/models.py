from django.db import models


class Order(models.Model):
    id = models.UUIDField(primary_key=True)
    buyer = models.TextField()
    total = models.DecimalField(max_digits=12, decimal_places=2)
    status = models.TextField(default="placed")
