(defgeneric derive (term))
(defmethod derive ((term number)) 0)
(defmethod derive ((term symbol)) 1)
(defmethod derive ((term cons))
  (destructuring-bind (operator a b) term
    (ecase operator
      (+ `(+ ,(derive a) ,(derive b)))
      (* `(+ (* ,a ,(derive b)) (* ,(derive a) ,b))))))

(let* ((term (derive (derive '(* (+ x 1/3) (* x (* x (+ x 2)))))))
       (curve (compile nil `(lambda (x) ,term))))
  (format t "~a ~r~%" (loop for x below 20000 sum (funcall curve x)) (length (princ-to-string term))))
